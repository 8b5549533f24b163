// `npm start -- ARGS` is `rmc ARGS`. With no arguments it gives a short tour.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { root } from "./project.mjs";

await import("./setup.mjs");
process.chdir(process.env.INIT_CWD ?? ".");
const bin = join(root, "dist/esm/bin.js");

const NEXT = `
Those violations are the point: the fault was switched on to show them. Try next:

  npm start -- explore                  the same contract with no fault: everything holds
  npm start -- faults                   every fault, parameter and property
  npm start -- matrix                   which fault breaks which property
  npm start -- explore --preset paper   7.4 million states, on all cores
  npm start -- --help                   every command`;

if (process.argv.length > 2) {
  await import("../dist/esm/bin.js");
} else {
  const tour = ["explore", "--fault", "replay-on-crash"];
  console.log(`$ rmc ${tour.join(" ")}\n`);
  const foundViolations = spawnSync(process.execPath, [bin, ...tour], { stdio: "inherit" }).status === 1;
  if (foundViolations) console.log(NEXT);
  process.exitCode = foundViolations ? 0 : 2;
}
