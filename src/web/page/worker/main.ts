// The Web Worker. Every search runs here, so that the page never waits for one.
import { messageOf } from "../../../base/errors.ts";
import { lessonNamed } from "../../../tools/session/lessons/index.ts";
import { Session } from "../../../tools/session/session.ts";
import { follow } from "../route.ts";
import { jobs, type PageReply, type PageRequest } from "./jobs.ts";

// The handler is set before anything is awaited, or the first request could be missed.
self.onmessage = async ({ data: request }: MessageEvent<PageRequest>) => {
  const reply = (message: PageReply): void => self.postMessage(message);
  try {
    const site = await rmcModel();
    const { lesson, params, faults, route } = request;
    const { family } = lesson === undefined ? site : lessonNamed(lesson);
    const start = Session.start(family, { params, faults, cache: site.configuration.cache });
    const session = route ? follow(start, route) : start;
    const value = jobs[request.job](session, request, (early) => reply({ value: early, isDone: false }));
    reply({ value, isDone: true });
  } catch (error) {
    reply({ error: messageOf(error), isDone: true });
  }
};
