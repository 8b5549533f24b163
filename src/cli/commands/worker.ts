import { toBytes } from "../../base/units.ts";
import { MOST_WORKERS } from "../../host/check.ts";
import type { DefineCommand } from "../command.ts";
import { countFor } from "../options.ts";
import { printNote } from "../output.ts";
import { interruptible } from "../search.ts";

interface WorkerFlags {
  readonly redis: string;
  readonly workers?: number;
  readonly maxMemory?: string;
}

export const define: DefineCommand = (command) => {
  command
    .description("Make the checks that `rmc sweep --redis` queues, until Ctrl-C. Code never comes from the queue.")
    .argument("[files...]", "model files to serve, beside the built-in models")
    .requiredOption("--redis <url>", "the server, such as redis://localhost:6379")
    .option(
      "--workers <n>",
      "checks at once, a thread each (default: one a core)",
      countFor("--workers", 1, MOST_WORKERS),
    )
    .option("--max-memory <size>", "shared equally by the threads, such as 4G (default: 80% of what is free)");
  command.action(async (files: string[], { redis: url, workers: threads, maxMemory }: WorkerFlags) => {
    const bytes = maxMemory === undefined ? undefined : toBytes(maxMemory, "--max-memory");
    const { serveQueue } = await import("../../tools/sweep/queue/worker.ts");
    await interruptible((signal) => serveQueue({ url, files, threads, bytes, signal, log: printNote }));
  });
};
