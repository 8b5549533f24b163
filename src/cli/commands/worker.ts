import { printable } from "../../base/text.ts";
import { toBytes } from "../../base/units.ts";
import { MOST_WORKERS } from "../../host/check.ts";
import type { DefineCommand } from "../command.ts";
import { countOf } from "../options.ts";
import { interruptible } from "../search.ts";

interface WorkerFlags {
  readonly redis: string;
  readonly workers?: string;
  readonly maxMemory?: string;
}

export const define: DefineCommand = (command) => {
  command
    .description("Make the checks that `rmc sweep --redis` queues, until Ctrl-C. Code never comes from the queue.")
    .argument("[files...]", "model files to serve, beside the built-in models")
    .requiredOption("--redis <url>", "the server, such as redis://localhost:6379")
    .option("--workers <n>", "checks to make at once, a thread each (default: one for each core)")
    .option("--max-memory <size>", "shared equally by the threads, such as 4G (default: 80% of what is free)");
  command.action(async (files: string[], { redis: url, workers, maxMemory }: WorkerFlags) => {
    const threads = workers === undefined ? undefined : countOf(workers, "--workers", 1, MOST_WORKERS);
    const bytes = maxMemory === undefined ? undefined : toBytes(maxMemory, "--max-memory");
    const log = (line: string): void => void process.stderr.write(`${printable(line)}\n`);
    const { serveQueue } = await import("../../tools/sweep/queue/worker.ts");
    await interruptible((signal) => serveQueue({ url, files, threads, bytes, signal, log }));
  });
};
