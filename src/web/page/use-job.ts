import { useEffect, useRef, useState } from "preact/hooks";
import type { Session } from "../../tools/session/session.ts";
import type { jobs, PageReply, PageRequest } from "./worker/jobs.ts";

type Job = keyof typeof jobs;
type Details = Omit<PageRequest, "job" | "params" | "faults">;

/**
 * Runs a job on a worker of this component's own, and again whenever the request changes. A search that is no longer
 * wanted is ended with its worker. With no session, nothing runs.
 */
export function useJob<J extends Job>(
  job: J,
  session: Session | undefined,
  details: Details,
): PageReply<ReturnType<(typeof jobs)[J]>> {
  const request = session && JSON.stringify({ job, params: session.params, faults: session.faults, ...details });
  const idle = useRef<Worker | undefined>(undefined);
  const [latest, setLatest] = useState<{ request: string; reply: PageReply } | undefined>(undefined);

  useEffect(() => {
    if (request === undefined) return undefined;
    const worker = idle.current ?? startWorker();
    idle.current = undefined;
    worker.onmessage = ({ data: reply }: MessageEvent<PageReply>) => {
      if (reply.isDone) idle.current = worker;
      setLatest({ request, reply });
    };
    worker.onerror = ({ message }) => setLatest({ request, reply: { isDone: true, error: message || "It crashed." } });
    worker.postMessage(JSON.parse(request));
    return () => {
      if (idle.current !== worker) worker.terminate();
    };
  }, [request]);
  useEffect(() => () => idle.current?.terminate(), []);

  const reply = latest !== undefined && latest.request === request ? latest.reply : { isDone: false };
  return reply as PageReply<ReturnType<(typeof jobs)[J]>>;
}

/** An engine that fails to start would otherwise leave the page waiting, so the failure becomes an error event. */
function startWorker(): Worker {
  const text = `${rmcModel}\n${rmcEngine}\nrmcEngine().catch(reportError);`;
  const url = URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
  const worker = new Worker(url);
  URL.revokeObjectURL(url);
  return worker;
}
