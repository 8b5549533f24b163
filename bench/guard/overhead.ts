// What the guard adds to one interrupt and resume, and what each effect adds to that.
import { randomUUID } from "node:crypto";
import type { Packages, Untyped } from "./packages.ts";
import { buildWorkflow, openBackend } from "./workflow.ts";

export interface Overhead {
  /** Median milliseconds for a start and a resume. */
  stock: number;
  guarded: number;
  /** Milliseconds more for each effect. */
  effect: number;
}

const WARM_UP = 100;
const EFFECTS = 3;

/** The variants take turns, in an order that rotates, so that a busy machine slows each of them alike. */
export async function measureOverhead(
  packages: Packages,
  where: string,
  durability: string,
  rounds: number,
): Promise<Overhead> {
  const backend = await openBackend(packages, where);
  const graphs = [
    buildWorkflow(packages, backend, null),
    buildWorkflow(packages, backend, {}),
    buildWorkflow(packages, backend, {}, { fire: () => {} }),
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
      // Rotating forwards and backwards puts each variant after each of the others equally often.
      const turn = round + WARM_UP;
      for (const offset of turn % 2 === 0 ? [0, 1, 2] : [0, 2, 1]) {
        const variant = (Math.floor(turn / 2) + offset) % graphs.length;
        const time = await cycle(graphs[variant]);
        if (round >= 0) times[variant].push(time);
      }
    }
  } finally {
    await backend.close();
  }
  const [stock, guarded, withEffects] = times.map(median);
  return { stock, guarded, effect: (withEffects - guarded) / EFFECTS };
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}
