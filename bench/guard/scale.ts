// What the guard costs with very many effects in a run, and very many runs in a store.
import { randomUUID } from "node:crypto";
import { createGuard, type GuardedRun, listRuns } from "../../src/entries/guard.ts";
import { effect, guardGraph, guardSaver } from "../../src/entries/langgraph.ts";
import { median } from "./overhead.ts";
import type { Packages } from "./packages.ts";
import { openBackend } from "./workflow.ts";

const FINISHED = 1_000_000;
const STUCK = 100;

async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The median milliseconds for a run that fires each count of effects at once. The counts take turns. */
export async function timeParallel(
  packages: Packages,
  where: string,
  form: "createGuard" | "LangGraph.js",
  counts: readonly number[],
): Promise<number[]> {
  const { saver, store, close } = await openBackend(packages, where);
  const payroll = async (count: number, fire: GuardedRun<unknown>["effect"]): Promise<void> => {
    await Promise.all(Array.from({ length: count }, (_item, index) => fire(`pay ${index}`, async () => index)));
  };
  const { Annotation, StateGraph } = packages.langgraph;
  const builder = new StateGraph(Annotation.Root({ count: Annotation() }))
    .addNode("pay", ({ count }: { count: number }) => payroll(count, effect))
    .addEdge("__start__", "pay");
  const graph = guardGraph(builder.compile({ checkpointer: guardSaver(saver, { store }) }));
  const pay = (count: number): Promise<unknown> =>
    form === "createGuard"
      ? createGuard({ store }).run(randomUUID(), (run) => payroll(count, run.effect.bind(run)))
      : graph.invoke({ count }, { configurable: { thread_id: randomUUID() } });
  const times: number[][] = counts.map(() => []);
  try {
    for (let round = 0; round <= 7; round++) {
      for (const [index, count] of counts.entries()) times[index].push(await timed(() => pay(count)));
    }
  } finally {
    await close();
  }
  return times.map(([_warmUp, ...rest]) => median(rest));
}

/** The milliseconds to list the stuck runs, in a store that SQL has filled with copies of one finished run. */
export async function timeStuck(packages: Packages, where: string): Promise<{ first: number; usual: number }> {
  const { saver, store, close } = await openBackend(packages, where);
  try {
    const guard = createGuard({ store });
    await guard.run("finished", (run) => run.commit("done"));
    const copy = `
      WITH RECURSIVE copies (n) AS (SELECT ${FINISHED} UNION ALL SELECT n + 1 FROM copies WHERE n < ${2 * FINISHED - 1})
      INSERT INTO rmc_guard_runs
      SELECT 'order-' || n, revision, record, has_open FROM copies, rmc_guard_runs WHERE run = 'finished'`;
    await (saver.db ? saver.db.exec(copy) : saver.pool.query(copy));
    for (let index = 0; index < STUCK; index++) {
      const id = `order-${FINISHED + (index * FINISHED) / STUCK}-failed`;
      await guard.run(id, () => Promise.reject(new Error("failed"))).catch(() => {});
    }
    const list = async (): Promise<void> => {
      const { length } = await listRuns(store, { stuck: true });
      if (length !== STUCK) throw new Error(`${length} runs were listed as stuck, of ${STUCK}.`);
    };
    const times: number[] = [];
    while (times.length < 21) times.push(await timed(list));
    return { first: times[0], usual: median(times) };
  } finally {
    await close();
  }
}
