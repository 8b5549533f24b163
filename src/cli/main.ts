#!/usr/bin/env node
import { EXIT } from "./command.ts";
import { main } from "./program.ts";
import { watchStreams } from "./streams.ts";
import { onceFlushed, printError } from "./terminal.ts";
import { finishWatch } from "./watch.ts";

/** How long handles that a model left open, such as a timer, may keep the process after its verdict. */
const GRACE_MILLISECONDS = 500;

/** Ending before a verdict must never look like one. */
function refuseEarlyExit(): void {
  printError("rmc ended before it had a result. Loaded code may have called process.exit, or awaited in vain.");
  process.exitCode = EXIT.error;
}

function refuseLostOutput({ message }: Error): void {
  printError(`Could not write the result: ${message}`);
  process.off("exit", refuseEarlyExit).exit(EXIT.error);
}

watchStreams(refuseLostOutput);
process.on("exit", refuseEarlyExit);
process.exitCode = await main(process.argv.slice(2));
process.off("exit", refuseEarlyExit);
finishWatch();
setTimeout(() => onceFlushed(() => process.exit()), GRACE_MILLISECONDS).unref();
