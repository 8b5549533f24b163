// The errors for code that a scenario cannot check truthfully.
import { relative } from "node:path";
import { ModelError, userLine } from "../../model/model-error.ts";
import type { Hazard } from "./sandbox.ts";

const AS_SERVICE = "Put it behind a service, and give the scenario a fake of that.";

/** `who` is a phrase such as `The process "handler 0"`. */
export function hazardError(who: string, { kind, what, site }: Hazard, declared: Error): ModelError {
  const where = userLine(site) ? site : declared;
  if (kind === "network") {
    return new ModelError("network", `${who} ${what}. A scenario never reaches the network. ${AS_SERVICE}`, where);
  }
  const advice =
    "It may await only services, timers, `choose`, `until`, cryptography and its own promises: not a file, zlib, a lock " +
    `or a queue that processes share, or an \`import()\` of a module that is not yet loaded. ${AS_SERVICE}`;
  return new ModelError("uncontrolled", `${who} ${what}, which rmc does not control. ${advice}`, where);
}

/** A place as `file:line`, from the working folder. */
export function placeOf(site: unknown): string | undefined {
  const [, file, line] = /^(.*):(\d+):\d+$/.exec(userLine(site) ?? "") ?? [];
  return file && `${relative(process.cwd(), file).replaceAll("\\", "/")}:${line}`;
}
