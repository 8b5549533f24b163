#!/usr/bin/env node
import { EXIT } from "./command.ts";
import { main } from "./program.ts";

// If the event loop ever drained before a verdict, that must not look like a pass.
process.exitCode = EXIT.error;
process.exitCode = await main(process.argv.slice(2));
