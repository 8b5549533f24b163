// What the guard cannot protect, it refuses.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { listRuns, memoryStore, postgresStore } from "rmc/guard";
import { effect, guardGraph, guardSaver } from "rmc/langgraph";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { folder } from "../../../bench/guard/packages.ts";
import { accepts, RANGES } from "../../../src/guard/releases.ts";
import { refused } from "../../unit/guard/support.ts";
import { ScriptedModel } from "./agents.ts";
import { chain, fan, interrupt, resume, State, task, useThreads } from "./graphs.ts";
import { KINDS, packages, useDatabases } from "./support.ts";

const databases = useDatabases();
const { InMemoryCache } = await import("@langchain/langgraph-checkpoint");
const manifest = (path) => JSON.parse(readFileSync(new URL(`${path}/package.json`, import.meta.url), "utf8"));

describe.each(KINDS)("%s", (kind) => {
  const thread = useThreads(databases, kind);
  const cachePolicy = { ttl: 60 };

  test.each([
    ["a node that pays", (pay) => ({ pay: [pay, { cachePolicy }] })],
    ["a node whose subgraph pays", (pay) => ({ pay: [chain({ pay }).compile(), { cachePolicy }] })],
    ["a task that pays", (pay) => ({ pay: () => task({ name: "pay", cachePolicy }, pay)(1) })],
  ])("a cache does not give another thread the receipt of %s", async (_what, nodes) => {
    const [t, u] = [thread(), thread()];
    const graph = t.guard(chain(nodes(async () => ({ log: await t.fire("pay") }))), { cache: new InMemoryCache() });
    for (const { config } of [t, u]) await graph.invoke({ amount: 1 }, config);
    expect(t.fired).toEqual(["pay", "pay"]);
  });

  test("a cache does not give another thread an approval, and still serves a plain node", async () => {
    const [t, u] = [thread(), thread()];
    const quote = vi.fn(() => ({ log: "quote" }));
    const nodes = { quote: [quote, { cachePolicy }], ask: [() => ({ log: interrupt("Pay?") }), { cachePolicy }] };
    const graph = t.guard(chain(nodes), { cache: new InMemoryCache() });
    await graph.invoke({ amount: 1 }, t.config);
    await t.answer(graph, "yes");
    expect(await graph.invoke({ amount: 1 }, u.config)).toHaveProperty("__interrupt__");
    expect(quote).toHaveBeenCalledOnce();
  });

  test("a subgraph with checkpointer: true takes each turn's input, and pays it once", async () => {
    const t = thread();
    const inner = chain({ pay: ({ amount }) => t.flaky(`pay ${amount}`)() }).compile({ checkpointer: true });
    const graph = t.guard(
      chain({ ask: async ({ amount }) => interrupt("Pay?") && void (await inner.invoke({ amount })) }),
    );
    for (const amount of [10, 20]) {
      await graph.invoke({ amount }, t.config);
      await expect(t.answer(graph, "yes")).rejects.toThrow("once");
      await graph.invoke(null, t.config);
    }
    expect(t.fired).toEqual(["pay 10", "pay 20"]);
  });

  test.each([
    ["an option that it does not know", { timeTravel: true }],
    ["an option outside configurable", { input_id: "a" }],
    ["an internal that it does not know", { configurable: { __pregel_replay_state: {} } }],
    ["a durability that it does not know", { durability: "later" }],
  ])("a call with %s is refused before any node runs", async (_what, options) => {
    const t = thread();
    const node = vi.fn();
    await refused(t.guard(chain({ node })).invoke({}, { ...options, ...t.at(options.configurable) }), "unsupported");
    expect(node).not.toHaveBeenCalled();
  });

  test("an input is not dropped because its call has the last one's metadata.run_id", async () => {
    const t = thread();
    const graph = t.guard(chain({ pay: async ({ amount }) => void (await t.fire(`pay ${amount}`)) }));
    const config = { ...t.config, metadata: { run_id: "same" } };
    await graph.invoke({ amount: 1 }, config);
    await graph.invoke({ amount: 2 }, config);
    expect(t.fired).toEqual(["pay 1", "pay 2"]);
  });

  test("a step of several tasks is refused under maxConcurrency 1, where LangGraph would run only the first", async () => {
    const t = thread();
    const pay = (name) => async () => void (await t.fire(name));
    const graph = t.guard(fan({ a: pay("a"), b: pay("b"), c: pay("c") }));
    await refused(graph.invoke({ amount: 1 }, { ...t.config, maxConcurrency: 1 }), "unsupported");
    await graph.invoke(null, { ...t.config, maxConcurrency: 2 });
    expect(t.fired.sort()).toEqual(["a", "b", "c"]);
  });

  test("a subgraph from another copy of LangGraph begins no effect", async () => {
    const t = thread();
    const { StateGraph } = await import("langgraph-refused");
    const inner = new StateGraph(State).addNode("pay", t.flaky("pay")).addEdge("__start__", "pay").compile();
    await refused(
      t.guard(chain({ outer: (state) => inner.invoke(state) })).invoke({ amount: 1 }, t.config),
      "unsupported",
    );
    expect(t.fired).toEqual([]);
  });
});

test("a checkpointer's method that the guard does not know is refused", () => {
  const saver = Object.assign(new packages.langgraph.MemorySaver(), { copyThread: vi.fn() });
  expect(() => guardSaver(saver, { store: memoryStore() }).copyThread("a", "b")).toThrow(/does not know.*copyThread/);
  expect(saver.copyThread).not.toHaveBeenCalled();
});

describe("versions", () => {
  const unsupported = (pattern) =>
    expect.objectContaining({ code: "unsupported", message: expect.stringMatching(pattern) });

  test("a LangGraph before the accepted range is refused at set-up", async () => {
    const { StateGraph } = await import("langgraph-refused");
    const checkpointer = guardSaver(new packages.langgraph.MemorySaver(), { store: memoryStore() });
    const graph = new StateGraph(State)
      .addNode("a", () => {})
      .addEdge("__start__", "a")
      .compile({ checkpointer });
    expect(() => guardGraph(graph)).toThrow(unsupported(/this is 1\.7\.4\. Run: npm install/));
  });

  test("a PostgreSQL saver whose branches share values is refused at set-up, and so is its subclass", async () => {
    const { PostgresSaver } = await import("postgres-saver-refused");
    for (const Saver of [PostgresSaver, class extends PostgresSaver {}])
      expect(() => guardSaver(new Saver({}), { store: memoryStore() })).toThrow(unsupported(/this is 1\.0\.5/));
  });

  /** A copy of an installed package that claims to be another release. */
  function release(name, version) {
    const [from, to] = [
      new URL(`node_modules/${name}`, import.meta.url),
      mkdtempSync(join(folder, "node_modules/.release-")),
    ];
    onTestFinished(() => rmSync(to, { recursive: true }));
    cpSync(from, to, { recursive: true, filter: (path) => !/\.(map|ts|cts)$/.test(path) });
    writeFileSync(join(to, "package.json"), JSON.stringify({ ...manifest(`node_modules/${name}`), version }));
    return createRequire(import.meta.url)(join(to, "dist/index.cjs"));
  }

  const checkpointer = guardSaver(new packages.langgraph.MemorySaver(), { store: memoryStore() });
  const setUp = {
    "@langchain/langgraph": ({ entrypoint }) => guardGraph(entrypoint({ name: "flow", checkpointer }, () => {})),
    "@langchain/langgraph-checkpoint-postgres": ({ PostgresSaver }) =>
      guardSaver(new PostgresSaver({}), { store: memoryStore() }),
    "@langchain/langgraph-checkpoint-sqlite": ({ SqliteSaver }) =>
      guardSaver(new SqliteSaver({}), { store: memoryStore() }),
    langchain: ({ createAgent }) => guardGraph(createAgent({ model: new ScriptedModel([]), checkpointer })),
  };

  const ranges = Object.entries(RANGES).filter(([name]) => name !== "pg");

  test.each(ranges)("the first %s after the accepted range is refused at set-up", (name, [, end]) => {
    const later = release(name, end);
    expect(() => setUp[name](later)).toThrow(unsupported(new RegExp(`needs ${name} .*this is ${end}`)));
  });

  test.each([
    ["1.7.4", false],
    ["1.7.5-rc.1", false],
    ["1.7.5", true],
    ["1.7.12", true],
    ["1.8.0-rc.1", false],
    ["1.8.0", false],
    ["1.10.0", false],
    ["2.0.0", false],
  ])("LangGraph %s is accepted: %s", (version, isAccepted) => {
    expect(accepts("@langchain/langgraph", version)).toBe(isAccepted);
  });

  test("the oldest release of each accepted range is installed for these tests", () => {
    const installed = Object.values(manifest(".").dependencies).join(" ");
    for (const [name, [first]] of ranges) {
      expect(manifest(".").dependencies[name] === first || installed.includes(`${name}@${first}`)).toBe(true);
    }
  });
});

/** A guarded graph that asks for an amount, has it approved, and pays it. An amount of 0 gets no reply. */
async function onPostgres(name = "@langchain/langgraph-checkpoint-postgres") {
  const pool = new packages.pg.Pool({ connectionString: await databases.create("postgres") }).on("error", () => {});
  const saver = new (await import(name)).PostgresSaver(pool);
  const store = postgresStore(pool);
  onTestFinished(() => Promise.all([saver.end(), store.close()]));
  await saver.setup();
  const checkpointer = guardSaver(saver, { store });
  const paid = [];
  const pay = async ({ amount }) => {
    interrupt(`Pay ${amount}?`);
    await effect("pay", () => paid.push(amount) && (amount || Promise.reject(new Error("no reply"))));
  };
  const graph = guardGraph(
    chain({ choose: () => ({ amount: interrupt("How much?") }), pay }).compile({ checkpointer }),
  );
  const on = (thread_id, more) => ({ configurable: { thread_id, ...more } });
  const answer = async (id, value) => graph.invoke(resume(value), (await graph.getState(on(id))).config);
  const choose = async (id, amount) => (await graph.invoke({ log: "start" }, on(id))) && answer(id, amount);
  return { saver, store, checkpointer, graph, paid, on, answer, choose };
}

test.each(["postgres-saver-oldest", "@langchain/langgraph-checkpoint-postgres"])(
  "with %s, each branch pays its own amount",
  async (name) => {
    const { graph, paid, on, answer, choose } = await onPostgres(name);
    await choose("t", 9000);
    const { checkpoint_id } = (await graph.getState(on("t"))).parentConfig.configurable;
    await graph.invoke(resume(90), on("t", { checkpoint_id, fork_id: "fix" }));
    await answer("t", "yes");
    expect(paid).toEqual([90]);
  },
);

describe("prune", () => {
  test("deletes a thread with the guard's records, and never one in doubt", async () => {
    const { saver, store, checkpointer, on, answer, choose } = await onPostgres();
    await choose("doubt", 0);
    await refused(answer("doubt", "yes"), "in-doubt");
    await choose("paid", 1);
    await answer("paid", "yes");
    await refused(checkpointer.prune(["doubt"]), "in-doubt");
    await refused(checkpointer.prune(["doubt", "paid"], { strategy: "delete" }), "in-doubt");
    expect((await listRuns(store)).map(({ run }) => run)).toEqual(["doubt"]);
    expect([await saver.getTuple(on("paid")), await saver.getTuple(on("doubt"))]).toEqual([
      undefined,
      expect.anything(),
    ]);
    await refused(checkpointer.prune(["doubt"], { strategy: "keep_some" }), "unsupported");
  });

  test("keeps a waiting thread able to take its answer", async () => {
    const { checkpointer, paid, answer, choose } = await onPostgres();
    await choose("t", 1);
    await checkpointer.prune(["t"]);
    await answer("t", "yes");
    expect(paid).toEqual([1]);
  });

  test("keeps the head, even when a host with a slow clock wrote it", async () => {
    const { checkpointer, graph, paid, on, answer, choose } = await onPostgres();
    await choose("t", 1);
    const { now } = Date;
    const clock = vi.spyOn(Date, "now").mockImplementation(() => now() - 60_000);
    await answer("t", "yes").finally(() => clock.mockRestore());
    await checkpointer.prune(["t"]);
    await graph.invoke(null, on("t"));
    expect([paid, (await graph.getState(on("t"))).next]).toEqual([[1], []]);
  });
});
