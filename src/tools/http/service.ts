// A host on the web, as a service of a scenario.
import { refuseStray } from "../../base/options.ts";
import { show } from "../../base/show.ts";
import { declaredAt } from "../../model/declaration.ts";
import { DRIVER } from "../../model/scenario/plan.ts";
import type { ServiceMaker } from "../../model/scenario/spec.ts";
import { describeExchange } from "./describe.ts";
import { type HttpDriver, interceptHttp } from "./intercept.ts";
import type { HttpHandler } from "./messages.ts";

/** Answers the requests that a scenario's code makes to `host`, with the `fetch` of the object that `factory` makes. */
export function http<Made extends HttpHandler | Promise<HttpHandler>>(
  host: string,
  factory: () => Made,
  ...stray: never[]
): ServiceMaker<Made> {
  const declared = declaredAt(new Error(), "http");
  refuseStray(stray, declared);
  const url = typeof host === "string" && /^[^/?#@*\s]+$/.test(host) && URL.canParse(`any://${host}`);
  if (!url) throw declared.refuse(`http needs a host, as in "api.stripe.com" or "localhost:8288"; got ${show(host)}.`);
  if (typeof factory !== "function") {
    throw declared.refuse(
      `http needs a function that makes the service, as in () => new Payments(); got ${show(factory)}.`,
    );
  }
  const driver: HttpDriver = { host: host.toLowerCase(), standIns: interceptHttp, describe: describeExchange };
  return Object.assign(() => factory(), { [DRIVER]: driver });
}
