// What the guard adds to a call, and what each effect adds to that.
import { randomUUID } from "node:crypto";
import type { Packages, Untyped } from "./packages.ts";
import { type Build, buildWorkflow, openBackend } from "./workflow.ts";

export interface Overhead {
  /** Median milliseconds for a call with no guard. */
  stock: number;
  /** The milliseconds that each build's guard adds to a call, and for each effect. */
  added: { call: number; effect: number }[];
}

const WARM_UP = 100;
const CALLS = 2;
const EFFECTS = 3;

/** The variants take turns, in a shuffled order, so that a busy machine slows each of them alike. */
export async function measureOverhead(
  packages: Packages,
  where: string,
  durability: string,
  rounds: number,
  other?: Build,
): Promise<Overhead> {
  const backend = await openBackend(packages, where);
  const { db, pool } = backend.saver;
  const builds = [backend];
  if (other) builds.push({ ...backend, build: other, store: db ? other.sqliteStore(db) : other.postgresStore(pool) });
  const graphs = [
    buildWorkflow(packages, backend, null),
    ...builds.flatMap((each) => [buildWorkflow(packages, each, {}), buildWorkflow(packages, each, {}, { fire() {} })]),
  ];
  const cycle = async (graph: Untyped): Promise<number> => {
    const config = { durability, configurable: { thread_id: randomUUID() } };
    const started = performance.now();
    await graph.invoke({ order: "order" }, config);
    const { done } = await graph.invoke(new packages.langgraph.Command({ resume: "yes" }), config);
    if (done !== true) throw new Error("The workflow did not finish.");
    return performance.now() - started;
  };
  const times: number[][] = graphs.map(() => []);
  try {
    for (let round = -WARM_UP; round < rounds; round++) {
      const lots = graphs.map(() => Math.random());
      for (const variant of [...graphs.keys()].sort((a, b) => lots[a] - lots[b])) {
        const time = await cycle(graphs[variant]);
        if (round >= 0) times[variant].push(time);
      }
    }
  } finally {
    await backend.close();
  }
  const [stock, ...guarded] = times.map(median);
  const added = builds.map((_build, index) => {
    const [bare, withEffects] = guarded.slice(2 * index);
    return { call: (bare - stock) / CALLS, effect: (withEffects - bare) / EFFECTS };
  });
  return { stock: stock / CALLS, added };
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}
