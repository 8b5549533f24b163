import { createRequire } from "node:module";
import { workerData } from "node:worker_threads";
import type { Orders } from "../src/cli/watch.ts";
import { Watchdog } from "../src/cli/watchdog.ts";

// Node gives signals only to the main thread, whose listeners cannot run while it is stuck, and has no public way to
// ask for them elsewhere. This is the hook that it installs there. The public alternative, running every command in
// a worker, would add a worker's start-up to each.
process.on("newListener", createRequire(import.meta.url)("internal/process/signal").startListeningIfSignal);

const watchdog = new Watchdog(workerData as Orders);
for (const name of ["SIGINT", "SIGTERM"] as const) process.on(name, () => watchdog.onSignal(name));
await watchdog.run();
