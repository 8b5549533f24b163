import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { RmcError } from "../base/errors.ts";
import { ModelError } from "../model/model-error.ts";
import type { Trace } from "../model/trace.ts";
import { type DefineCommand, EXIT } from "./command.ts";
import { printError, styleFor } from "./terminal.ts";
import { startWatchdog } from "./watch.ts";

/** Every command, with its line in the help. Only the one that runs is loaded, from `commands/<name>.ts`. */
const COMMANDS: Readonly<Record<string, string>> = {
  explore: "search every state of a model",
  faults: "list a model's faults, parameters and properties",
  matrix: "check every single fault against every property",
  "fork-intent": "show why a message must say whether it is a retry or a fork",
  induct: "check the contract's inductive invariant within bounds",
  simulate: "take seeded random walks through a model",
  replay: "run a saved trace again",
  step: "step through a model by hand",
  learn: "learn each property by breaking it",
  ui: "explore a model in the browser",
  sweep: "check a grid of parameters and faults",
  worker: "take a sweep's checks from a Redis queue",
  init: "write a starter workflow file",
  verify: "check your own workflow",
  conform: "probe a real framework",
  guard: "list guarded runs, settle effects in doubt, and prune",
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
    printError(error instanceof RmcError ? error.message : `rmc failed unexpectedly.\n${stackOf(error)}`);
    if (error instanceof ModelError && error.trace) await printTraceToError(error.trace);
    return EXIT.error;
  }
}

async function printTraceToError(trace: Trace): Promise<void> {
  const { renderTrace } = await import("../formats/text/trace.ts");
  process.stderr.write(`\nThe shortest trace to the error:\n\n${renderTrace(trace, styleFor(process.stderr))}\n`);
}

async function createProgram(chosen: string | undefined, exit: (code: number) => void): Promise<Command> {
  const manifest = new URL("../../../package.json", import.meta.url);
  const { version } = JSON.parse(readFileSync(manifest, "utf8")) as { version: string };
  const program = new Command("rmc")
    .description("A model checker for checkpoint, interrupt and resume.")
    .version(version)
    .addHelpText("after", EXIT_HELP)
    .configureOutput({ outputError: (text) => printError(text.replace(/^error: /, "").trimEnd()) })
    .exitOverride();
  for (const [name, summary] of Object.entries(COMMANDS)) {
    const command = program.command(name).summary(summary);
    if (name !== chosen) continue;
    const { define } = (await import(new URL(`commands/${name}.js`, import.meta.url).href)) as {
      define: DefineCommand;
    };
    define(command, exit);
    if (!UNWATCHED.includes(name)) command.hook("preAction", watch);
  }
  return program;
}

async function watch(command: Command): Promise<void> {
  const { maxTime: given, checkpoint } = command.opts<{ maxTime?: string; checkpoint?: string }>();
  const maxTime = given === undefined ? undefined : (await import("../base/units.ts")).toMilliseconds(given, "--max-time");
  const start = (): Promise<void> => startWatchdog({ maxTime, checkpoint });
  const namesFile = command.args.some((arg) => arg.includes("."));
  if (command.name() === "explore" && !namesFile) setTimeout(start, UNWATCHED_MILLISECONDS).unref();
  else await start();
}

function stackOf(error: unknown): string {
  return (error instanceof Error && error.stack) || String(error);
}
