import { Command, CommanderError } from "commander";
import { RmcError } from "../base/errors.ts";
import { toMilliseconds } from "../base/units.ts";
import { packageManifest } from "../host/package.ts";
import { ModelError } from "../model/model-error.ts";
import { type DefineCommand, EXIT } from "./command.ts";
import { printError, styleFor } from "./terminal.ts";
import { startWatchdog } from "./watch.ts";

/** Every command, with its line in the help. Only the one that runs is loaded. */
const COMMANDS: Readonly<Record<string, [summary: string, load: () => Promise<{ define: DefineCommand }>]>> = {
  explore: ["search every state of a model", () => import("./commands/explore.ts")],
  faults: ["list a model's faults, parameters and properties", () => import("./commands/faults.ts")],
  matrix: ["check every single fault against every property", () => import("./commands/matrix.ts")],
  "fork-intent": [
    "show why a message must say whether it is a retry or a fork",
    () => import("./commands/fork-intent.ts"),
  ],
  induct: ["check the contract's inductive invariant, or prove it for all sizes", () => import("./commands/induct.ts")],
  simulate: ["take seeded random walks through a model", () => import("./commands/simulate.ts")],
  replay: ["run a saved trace again", () => import("./commands/replay.ts")],
  step: ["step through a model by hand", () => import("./commands/step.ts")],
  learn: ["learn each property by breaking it", () => import("./commands/learn.ts")],
  ui: ["explore a model in the browser", () => import("./commands/ui.ts")],
  sweep: ["check a grid of parameters and faults", () => import("./commands/sweep.ts")],
  worker: ["take a sweep's checks from a Redis queue", () => import("./commands/worker.ts")],
  init: ["write a starter workflow file", () => import("./commands/init.ts")],
  verify: ["check your own workflow", () => import("./commands/verify.ts")],
  conform: ["probe a real framework", () => import("./commands/conform.ts")],
  guard: ["list guarded runs, settle effects in doubt, and prune", () => import("./commands/guard/index.ts")],
};

/** The commands that run no model, and so need no watchdog. */
const UNWATCHED = ["init", "conform", "guard"];
/** A built-in model always returns, so `explore` starts the watchdog for one only if the search lasts this long. */
const UNWATCHED_MILLISECONDS = 400;

const EXIT_HELP = `
Exit codes:
  0  everything holds, and the search was complete
  1  something is violated
  2  wrong usage, bad input, or an error in the model
  3  inconclusive: stopped early with no violation found`;

/** Runs `rmc` with the given arguments, and gives its exit code. */
export async function main(args: readonly string[]): Promise<number> {
  let code: number = EXIT.holds;
  try {
    const program = await createProgram(args[0] === "help" ? args[1] : args[0], (given) => {
      code = given;
    });
    await program.parseAsync(args, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.error;
    if (error instanceof RmcError) printError(error.message);
    else printError(`rmc failed unexpectedly.\n${(error instanceof Error && error.stack) || String(error)}`);
    if (error instanceof ModelError && error.trace) {
      const { renderTrace } = await import("../formats/text/trace.ts");
      const trace = renderTrace(error.trace, styleFor(process.stderr));
      process.stderr.write(`\nThe shortest trace to the error:\n\n${trace}\n`);
    }
    return EXIT.error;
  }
}

async function createProgram(chosen: string | undefined, exit: (code: number) => void): Promise<Command> {
  const program = new Command("rmc")
    .description("A model checker for checkpoint, interrupt and resume.")
    .version(packageManifest().version)
    .addHelpText("after", EXIT_HELP)
    .configureOutput({ outputError: (text) => printError(text.replace(/^error: /, "").trimEnd()) })
    .exitOverride();
  for (const [name, [summary, load]] of Object.entries(COMMANDS)) {
    const command = program.command(name).summary(summary);
    if (name !== chosen) continue;
    (await load()).define(command, exit);
    if (!UNWATCHED.includes(name)) command.hook("preAction", watch);
  }
  return program;
}

async function watch(command: Command): Promise<void> {
  const { maxTime: given, checkpoint } = command.opts<{ maxTime?: string; checkpoint?: string }>();
  const maxTime = given === undefined ? undefined : toMilliseconds(given, "--max-time");
  const start = (): Promise<void> => startWatchdog({ maxTime, checkpoint });
  const namesFile = command.args.some((arg) => arg.includes("."));
  if (command.name() === "explore" && !namesFile) setTimeout(start, UNWATCHED_MILLISECONDS).unref();
  else await start();
}
