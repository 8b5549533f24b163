// Small guarded graphs for tests that stay in one process.
import { randomUUID } from "node:crypto";
import { listEffects, memoryStore } from "rmc/guard";
import { effect, guardGraph, guardSaver } from "rmc/langgraph";
import { afterAll, beforeAll } from "vitest";
import { type Backend, openBackend } from "../../../bench/guard/workflow.ts";
import { packages } from "./support.ts";

export const { Annotation, Command, Send, StateGraph, interrupt, task } = packages.langgraph;

export const State = Annotation.Root({
  amount: Annotation(),
  log: Annotation({ reducer: (log, more) => log.concat(more), default: () => [] }),
});

export const resume = (answer, more = {}) => new Command({ resume: answer, ...more });

export const retryPolicy = { maxAttempts: 3, initialInterval: 1, jitter: false, logWarning: false };

export async function collect(iterable) {
  const all = [];
  for await (const item of await iterable) all.push(item);
  return all;
}

/** Two ways to make a call. Each resolves when the call has ended. */
export const CALLS = [
  ["invoke", (graph, input, config) => graph.invoke(input, config)],
  ["stream", (graph, input, config) => collect(graph.stream(input, config))],
];

/** Gives each of `values` in turn, and then the last for ever, as a model or a clock would differ on each replay. */
export const varying =
  (...values) =>
  () =>
    values.length > 1 ? values.shift() : values[0];

/** Nodes that run one after another. A node is a function or a graph, or a pair of that and its options. */
export function chain(nodes, state = State) {
  const builder = new StateGraph(state);
  let last = "__start__";
  for (const [name, node] of Object.entries(nodes)) {
    builder.addNode(name, ...[node].flat()).addEdge(last, name);
    last = name;
  }
  return builder;
}

/** Nodes that run side by side. */
export function fan(nodes) {
  const builder = new StateGraph(State);
  for (const [name, node] of Object.entries(nodes)) builder.addNode(name, ...[node].flat()).addEdge("__start__", name);
  return builder;
}

export const OLDEST_SAVER = "postgres, with the oldest saver that is accepted";

/** Gives a function that sets up a new thread on one database of `kind`. */
export function useThreads(databases, kind) {
  let backend: Backend;
  beforeAll(async () => {
    const inMemory = { saver: new packages.langgraph.MemorySaver(), store: memoryStore(), close() {} };
    const savers = kind === OLDEST_SAVER ? await import("postgres-saver-oldest") : {};
    backend =
      kind === "memory" ? inMemory : await openBackend({ ...packages, ...savers }, await databases.create(kind));
  });
  afterAll(() => backend.close());

  return (options = {}) => {
    const { saver, store } = backend;
    const checkpointer = guardSaver(saver, { store, ...options });
    const id = randomUUID();
    const fired = [];
    const failures = new Set();
    /** Throws the first time that it is called with `name`. */
    const failOnce = (name = "") => {
      if (failures.has(name)) return;
      failures.add(name);
      throw new Error("once");
    };
    const fire = (name, effectOptions?) => effect(name, () => fired.push(name) && name, effectOptions);
    const config = { configurable: { thread_id: id } };
    /** LangGraph goes on listing the questions of a task that is done, and only its output tells. */
    const questions = async (graph) =>
      (await graph.getState(config)).tasks.flatMap(({ result, interrupts }) => (result ? [] : interrupts));
    return {
      ...{ saver, store, checkpointer, id, fired, fire, config, questions },
      at: (more) => ({ configurable: { thread_id: id, ...more } }),
      guard: (builder, more) => guardGraph(builder.compile({ checkpointer, ...more })),
      /** A guarded entrypoint. */
      flow: (work) => guardGraph(packages.langgraph.entrypoint({ name: "flow", checkpointer }, work)),
      openEffects: async () => (await listEffects(store)).filter(({ run }) => run === id),
      /** An effect that reaches its receiver, and whose reply is lost. */
      lose: (name, effectOptions?) =>
        effect(name, () => fired.push(name) && Promise.reject(new Error("no reply")), effectOptions),
      /** Answers the first open question, by its id. */
      async answer(graph, value, more = {}, options = {}) {
        const [question] = await questions(graph);
        return graph.invoke(resume({ [question.id]: value }, more), { ...config, ...options });
      },
      /** A node that asks a question, and fires an effect named after the answer. */
      gate: (name) => async () => ({ log: await fire(`${name}:${interrupt(name)}`) }),
      failOnce,
      /** A node that fires an effect, and the first time fails after it. */
      flaky: (name) => async () => {
        const log = await fire(name);
        failOnce(name);
        return { log };
      },
    };
  };
}
