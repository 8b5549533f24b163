// Sends the HTTP requests of a scenario's processes to its services, through Mock Service Worker's interceptors.
import http from "node:http";
import https from "node:https";
import type { HttpRequestEventMap } from "@mswjs/interceptors";
import { ClientRequestInterceptor } from "@mswjs/interceptors/ClientRequest";
import { FetchInterceptor } from "@mswjs/interceptors/fetch";
import { messageOf } from "../../base/errors.ts";
import { isPlainObject, show } from "../../base/show.ts";
import { type CallingLife, currentCaller, type HostDriver } from "../../host/scenario/driver.ts";
import type { StandIn } from "../../host/scenario/stand-ins.ts";
import { brief } from "../../model/scenario/story.ts";
import type { HttpRequest, HttpResponse } from "./messages.ts";

export interface HttpDriver extends HostDriver {
  readonly host: string;
}

type Fn = (...args: unknown[]) => unknown;
type Exchange = HttpRequestEventMap["request"][0];

const ENTRIES: readonly (readonly [object, string])[] = [
  [globalThis, "fetch"],
  ...["request", "get"].flatMap((key) => [http, https].map((holder) => [holder, key] as const)),
  [http, "ClientRequest"],
];
const WITHOUT_BODY = [204, 205, 304];

/**
 * An interceptor patches Node for the whole process, and shares that with any other of its kind, such as a test's own.
 * So each is set up just long enough to take its functions, which then serve only the code of a scenario.
 */
function interceptingFunctions(): Fn[] {
  const interceptors = [
    new FetchInterceptor().on("request", (exchange) =>
      answer(exchange, (cause) => new TypeError("fetch failed", { cause })),
    ),
    new ClientRequestInterceptor().on("request", (exchange) => answer(exchange, (cause) => cause)),
  ] as unknown as { setup(): void; subscriptions: (() => void)[] }[];
  for (const interceptor of interceptors) interceptor.setup();
  const functions = ENTRIES.map(([holder, key]) => Reflect.get(holder, key));
  for (const undo of interceptors.flatMap(({ subscriptions }) => subscriptions)) undo();
  return functions;
}

const INTERCEPTING = interceptingFunctions();
const realAddRequest: Fn = Reflect.get(http.Agent.prototype, "addRequest");

/** The interceptor's socket would connect only with the response. Until then no timeout runs, and some clients send nothing. */
function addRequest(this: unknown, request: unknown, ...rest: unknown[]): unknown {
  const caller = currentCaller();
  (request as http.ClientRequest).prependOnceListener("socket", (socket) => {
    Reflect.set(socket, "connecting", false);
    // Until it is closed, a native parser keeps its whole life in memory.
    caller?.onDiscard(() => {
      for (const key of ["requestParser", "responseParser"]) Reflect.get(socket, key)?.close();
      Reflect.get(request as object, "parser")?.close();
    });
  });
  return realAddRequest.call(this, request, ...rest);
}

export function interceptHttp(): StandIn[] {
  const instead = (own: Fn, isOwn = (_self: object): boolean => true): ProxyHandler<Fn> => ({
    apply: (real, self, args) => Reflect.apply(currentCaller() && isOwn(self) ? own : real, self, args),
    construct: (real, args, type) => Reflect.construct(currentCaller() ? own : real, args, type),
  });
  return [
    ...ENTRIES.map(([holder, key], at): StandIn => [holder, key, instead(INTERCEPTING[at])]),
    // The interceptor's agent makes only sockets that are connected to nothing.
    [http.Agent.prototype, "addRequest", instead(addRequest, (agent) => "customAgent" in agent)],
  ];
}

/** It always settles the request, which the interceptor would otherwise pass on. */
async function answer({ request, controller }: Exchange, reported: (cause: Error) => Error): Promise<void> {
  const caller = currentCaller() as CallingLife;
  const site = caller.site();
  try {
    const service = serviceFor(caller, new URL(request.url));
    const { method, url } = request;
    const sent: HttpRequest = { method, url, headers: Object.fromEntries(request.headers), body: await request.text() };
    const name = `${caller.plan.services[service].name}.fetch`;
    const reply = await caller.send(service, "fetch", [sent], site).catch((error: NodeJS.ErrnoException) => {
      if (error?.code === "ECONNRESET") throw Object.assign(new Error("socket hang up"), { code: error.code });
      throw caller.fail("model-threw", `calls ${name}, which threw: ${messageOf(error)}`);
    });
    if (!request.signal.aborted) controller.respondWith(responseOf(caller, name, reply));
  } catch (error) {
    if (!request.signal.aborted) controller.errorWith(reported(error as Error));
  }
}

function serviceFor(caller: CallingLife, { host, hostname, port, protocol }: URL): number {
  const hosts = caller.plan.services.map(({ driver }) => (driver as Partial<HttpDriver> | undefined)?.host);
  const withPort = `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
  const service = hosts.indexOf(hosts.includes(withPort) ? withPort : hostname);
  if (service >= 0) return service;
  const advice = `To answer it, add the service http(${show(host)}, () => new Fake()).`;
  throw caller.fail("network", `made a request to ${host}. A scenario never reaches the network. ${advice}`);
}

function responseOf(caller: CallingLife, name: string, reply: unknown): Response {
  const { status = 0, headers, body = "", ...rest } = (isPlainObject(reply) ? reply : {}) as Partial<HttpResponse>;
  try {
    if (typeof body !== "string") throw new Error("its body is not text. Use JSON.stringify");
    if (Object.keys(rest).length > 0) throw new Error(`${show(Object.keys(rest)[0])} means nothing`);
    const type = /^\s*[[{]/.test(body) ? "application/json" : "text/plain";
    const response = new Response(WITHOUT_BODY.includes(status) ? null : Buffer.from(body), { status, headers });
    if (!response.headers.has("content-type")) response.headers.set("content-type", type);
    return response;
  } catch (error) {
    const problem = `got ${brief(reply)} from ${name}, which must give { status, headers?, body? }: ${messageOf(error)}`;
    throw caller.fail("bad-model", `${problem.replace(/\.$/, "")}.`);
  }
}
