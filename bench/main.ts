import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { Argument, Command } from "commander";
import { messageOf } from "../src/base/errors.ts";
import { counted } from "../src/base/text.ts";
import { formatBytes } from "../src/base/units.ts";
import { countOf } from "../src/cli/options.ts";
import { printError } from "../src/cli/terminal.ts";
import { packagePath } from "../src/host/package.ts";
import { cliffs, uncached } from "./cliffs.ts";
import type { Bench } from "./measure.ts";
import { printTargets, type Target } from "./scores.ts";
import { specs } from "./specs.ts";
import { billion, contract, large, library, liveness, models, startup } from "./suites.ts";

type Suite = (bench: Bench) => Target[];

/** A suite with a main.js of its own, which prints its own figures. */
function separate(folder: string): Suite {
  return () => {
    console.log();
    const script = packagePath("dist/bench", folder, "main.js");
    const { status, signal } = spawnSync(process.execPath, [script], { stdio: "inherit" });
    if (status !== 0) throw new Error(`It ended with ${signal ?? status}.`);
    return [];
  };
}

const SUITES: Readonly<Record<string, Suite>> = {
  contract,
  models,
  liveness,
  specs,
  cliffs,
  startup,
  library,
  workflow: separate("workflow"),
  scenario: separate("scenario"),
  guard: separate("guard"),
  uncached,
  large,
  billion,
};
/** These take minutes for one run, and are run only by name. */
const LONG = ["uncached", "large", "billion"];

/** A suite that fails does not stop the others. */
function runSuites(names: readonly string[], runs: number): void {
  const machine = `${availableParallelism()} × ${cpus()[0]?.model}, ${formatBytes(totalmem())}`;
  console.log(`Node ${process.version} on ${machine}. Medians of ${counted(runs, "run")}.`);
  console.log("Times are for the whole process, without the time to generate and compile a peer's verifier.");
  const scratch = mkdtempSync(join(tmpdir(), "rmc-bench-"));
  const targets: Target[] = [];
  try {
    for (const name of names) {
      try {
        targets.push(...SUITES[name]({ runs, scratch }));
      } catch (error) {
        printError(`The suite ${name} failed. ${messageOf(error)}`);
        process.exitCode = 1;
      }
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  printTargets(targets);
}

const all = Object.keys(SUITES);
const program = new Command("npm run bench --")
  .addArgument(new Argument("[suites...]", `by default, all but ${LONG.join(", ")}`).choices(all))
  .option("--runs <n>", "runs of each checker", "5")
  .parse();
try {
  const chosen = program.args.length > 0 ? program.args : all.filter((name) => !LONG.includes(name));
  runSuites(chosen, countOf(program.opts().runs, "--runs", 1, 1000));
} catch (error) {
  printError(messageOf(error));
  process.exitCode = 2;
}
