// The errors for code that a scenario cannot check truthfully.
import { show } from "../../base/show.ts";
import { ModelError, userLine } from "../../model/model-error.ts";
import type { Hazard } from "./sandbox.ts";
import { packageIn } from "./sites.ts";

const AS_SERVICE = "Put it behind a service, and give the scenario a fake of that.";
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^pg$/, "rmc answers `pg` in code that a process gets with `load`, if the scenario has a `postgres` service."],
  [
    /^(postgres|@neondatabase\/.*|@vercel\/postgres|mysql2?|mariadb|mongodb|tedious|@libsql\/.*)$/,
    "The only driver that rmc answers is `pg`. Replace the module that connects, with `modules`.",
  ],
  [
    /fetch|HTTP/,
    `Answer its host with \`http\` from "rmc/scenario/http". Or put it behind a service, and give the scenario a fake of that.`,
  ],
];

/** `who` is a phrase such as `The process "handler 0"`. */
export function hazardError(who: string, { kind, what, site }: Hazard, declared: Error): ModelError {
  const where = userLine(site) ? site : declared;
  if (kind === "network") {
    const client = packageIn(site);
    const advice = ADVICE.find(([names]) => names.test(client ?? what))?.[1] ?? AS_SERVICE;
    const through = client ? `, through the package ${show(client)}` : "";
    return new ModelError(
      "network",
      `${who} ${what}${through}. A scenario never reaches the network. ${advice}`,
      where,
    );
  }
  const advice =
    "It may await only services, timers, `choose`, `until`, cryptography and its own promises: not a file, zlib, a lock " +
    `or a queue that processes share, or an \`import()\` of a module that is not yet loaded. ${AS_SERVICE}`;
  return new ModelError("uncontrolled", `${who} ${what}, which rmc does not control. ${advice}`, where);
}
