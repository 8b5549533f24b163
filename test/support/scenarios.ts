import { check, type Remote, scenario } from "rmc";

export class Log {
  entries: unknown[] = [];
  add(entry: unknown) {
    return this.entries.push(entry);
  }
  count() {
    return this.entries.length;
  }
}

type Run = (log: Remote<Log>) => unknown;
type Options = { copies?: number; crashes?: number; timeouts?: number; maxSteps?: number };

/** One process with a log as its only service. */
export function logging(run: Run, { copies = 1, ...bounds }: Options = {}) {
  return scenario({
    services: { log: () => new Log() },
    processes: { worker: { copies, run: ({ log }) => run(log) } },
    ...bounds,
  });
}

/** Everything that the process can return, in a scenario that holds. */
export async function resultsOf(run: Run, options?: Options): Promise<unknown[]> {
  const results = new Map<string, unknown>();
  const record = (result: unknown): boolean => results.set(JSON.stringify(result), result).size > 0;
  const { verdict, properties } = await check(
    logging(run, options).invariant("seen", (s) =>
      s.processes.worker.every(({ status, result }) => status !== "done" || record(result)),
    ),
  );
  if (verdict !== "holds") throw new Error(`The scenario is ${verdict}: ${properties[0].explanation}`);
  return [...results.values()];
}

export const sleep = (ms: number): Promise<void> => new Promise((wake) => setTimeout(wake, ms));
