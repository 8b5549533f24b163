// The errors for code that a scenario cannot check truthfully.
import { show } from "../../base/show.ts";
import { ModelError, userLine } from "../../model/model-error.ts";
import type { Hazard } from "./sandbox.ts";
import { packageIn } from "./sites.ts";

const AS_SERVICE = "Put it behind a service, and give the scenario a fake of that.";
const OWN_CLIENT =
  'The only driver that rmc answers is `pg`. In `modules`, replace the module that connects with a file that uses `pg`, as in { "@/lib/db": new URL("./db.ts", import.meta.url) }.';
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^pg$/, "rmc answers `pg` in code that a process gets with `load`, if the scenario has a `postgres` service."],
  [/^(postgres|@neondatabase\/.*|@vercel\/postgres|mysql2?|mariadb|mongodb|tedious|@libsql\/.*)$/, OWN_CLIENT],
  [
    /fetch|HTTP/,
    `Answer its host with \`http\` from "rmc/scenario/http". Or put it behind a service, and give the scenario a fake of that.`,
  ],
];

/** Prisma's runtimes for its Rust engine, which it may also copy to beside a generated client. */
const RUST_ENGINE = /[\\/]runtime[\\/](library|binary)\.m?js:/;

/** `who` is a phrase such as `The process "handler 0"`. */
export function hazardError(who: string, { kind, what, site }: Hazard, declared: Error): ModelError {
  const where = userLine(site) ? site : declared;
  if (RUST_ENGINE.test(site?.stack ?? "")) {
    const advice = `${OWN_CLIENT} Prisma uses \`pg\` when it is generated with engineType = "client" (6.16 or later) and given @prisma/adapter-pg.`;
    return new ModelError(
      "network",
      `${who} started Prisma's Rust engine, which makes its own connections. ${advice}`,
      where,
    );
  }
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
