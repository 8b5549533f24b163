// Random nests of nodes, tasks and subgraphs that ask, pay, fail and are aborted. The seed fixes the shape, not the timing.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { whenFree } from "../../unit/guard/support.ts";
import { interrupt, resume, retryPolicy, State, StateGraph, task, useThreads } from "./graphs.ts";
import { seeded } from "./support.ts";

const SHAPES = Number(process.env.GUARD_SHAPES ?? 100);
const thread = useThreads(null, "memory");
setMaxListeners(0);

/** Each piece of code gives the receipts of the effects within it. `names` has them all. */
function shapeOf(t, random, abort) {
  const names = [];
  let count = 0;
  const some = (most, make) => Array.from({ length: 1 + random(most) }, make);
  const pay = (name, ask = () => name) => names.push(name) && (async () => [await t.fire(ask())]);

  function piece(depth, mayAsk) {
    const name = `n${count++}`;
    const choice = random(depth > 0 ? 9 : 6);
    if (choice < 2) return pay(name);
    // Questions that race within one task have no order by which to know them.
    if (choice === 2) return mayAsk ? pay(name, () => interrupt(name)) : pay(name);
    if (choice === 3) return () => t.failOnce(name) ?? [];
    if (choice === 4) return () => abort(name) ?? [];
    if (choice === 5) return () => sleep(random(4), []);
    if (choice === 6) {
      const branches = [code(depth - 1, false), code(depth - 1, false)];
      return async () => (await Promise.all(branches.map((branch) => branch()))).flat();
    }
    if (choice === 7) return task("task", code(depth - 1, true)).bind(null, name);
    const inner = builder(depth - 1).compile();
    return async () => (await inner.invoke({ amount: name })).log;
  }

  function code(depth, mayAsk) {
    const pieces = some(3, () => piece(depth, mayAsk));
    return async () => {
      const receipts = [];
      for (const next of pieces) receipts.push(...(await next()));
      return receipts;
    };
  }

  function builder(depth) {
    const graph = new StateGraph(State);
    let last = ["__start__"];
    for (const step of some(2, () => some(2, () => `node${count++}`))) {
      for (const name of step) {
        const run = code(depth, true);
        const options = { ...(random(2) && { retryPolicy }), ...(random(2) && { timeout: 60_000 }) };
        graph
          .addNode(name, async () => ({ log: await run() }), options)
          .addEdge(last.length > 1 ? last : last[0], name);
      }
      last = step;
    }
    return graph;
  }

  return { graph: t.guard(builder(2)), names };
}

const isPlanted = (error) => error.errors?.every(isPlanted) ?? /^once$|abort/i.test(error.message);

test(`in ${SHAPES} random graphs, recovery and answers alone fire each effect once and keep its receipt`, async () => {
  for (let seed = 1; seed <= SHAPES; seed++) {
    const [t, random] = [thread(), seeded(seed * 7919)];
    const aborted = new Set();
    let stop: AbortController;
    const { graph, names } = shapeOf(
      t,
      random,
      (name) => void (aborted.has(name) || (aborted.add(name) && stop.abort())),
    );
    const call = (input) => {
      stop = new AbortController();
      return graph.invoke(input, { ...t.config, signal: stop.signal });
    };

    let input = { amount: 1 };
    for (let round = 0; ; round++) {
      expect(round, `seed ${seed} never finishes`).toBeLessThan(200);
      const state = await whenFree(() => call(input)).catch((error) => {
        if (!isPlanted(error)) throw new Error(`seed ${seed} was refused`, { cause: error });
      });
      if (state && !state.__interrupt__) {
        expect([t.fired.sort(), state.log.sort()], `seed ${seed}`).toEqual([names.sort(), names]);
        break;
      }
      const answered = state?.__interrupt__.slice(-1 - random(2));
      input = answered ? resume(Object.fromEntries(answered.map(({ id, value }) => [id, value]))) : null;
    }
  }
});
