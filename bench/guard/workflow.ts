// The workflow that the guard is measured on: quote, wait for an answer and pay, then notify.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { EffectOptions, Store } from "../../src/entries/guard.ts";
import * as core from "../../src/entries/guard.ts";
import * as forLangGraph from "../../src/entries/langgraph.ts";
import type { Packages, Untyped } from "./packages.ts";

export type Step = "quote" | "pay" | "notify";

const THIS_BUILD = { ...core, ...forLangGraph };

export type Build = typeof THIS_BUILD;

/** The guard of another checkout, which must be built. */
export async function loadBuild(checkout: string): Promise<Build> {
  const { exports } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
  const load = (entry: string): Promise<Build> =>
    import(pathToFileURL(join(checkout, exports[entry].import?.default ?? exports[entry])).href);
  return { ...(await load("./guard")), ...(await load("./langgraph")) };
}

export interface Backend {
  build: Build;
  saver: Untyped;
  /** In the saver's own database. */
  store: Store;
  close(): Promise<void>;
}

/** `where` is an SQLite file or a PostgreSQL URL. */
export async function openBackend(packages: Packages, where: string, build = THIS_BUILD): Promise<Backend> {
  if (!where.startsWith("postgres://")) {
    const saver = packages.SqliteSaver.fromConnString(where);
    saver.setup();
    return { build, saver, store: build.sqliteStore(saver.db), close: async () => void saver.db.close() };
  }
  const pool = new packages.pg.Pool({ connectionString: where }).on("error", () => {});
  const saver = new packages.PostgresSaver(pool);
  await saver.setup();
  const store = build.postgresStore(pool);
  return { build, saver, store, close: () => store.close().then(() => pool.end()) };
}

export interface Hooks {
  /** A named place in a step. */
  point?(thread: string, name: string): unknown;
  /** The step's outside effect. Without it the steps have none. */
  fire?(thread: string, step: Step, value: string, key: string | null): unknown;
}

const OPTIONS: Record<Step, EffectOptions> = { quote: {}, pay: {}, notify: { idempotentFor: "1h" } };

/** With `guard`, the graph is guarded and each effect goes through `effect`. */
export function buildWorkflow(
  { langgraph }: Packages,
  { build: { effect, guardGraph, guardSaver }, saver, store }: Backend,
  guard: { lease?: number } | null,
  { point, fire }: Hooks = {},
): Untyped {
  const { Annotation, StateGraph, interrupt } = langgraph;
  const act = async (config: Untyped, step: Step, value: string): Promise<void> => {
    if (!fire) return;
    const thread = config.configurable.thread_id;
    const send = async (key: string | null): Promise<void> => {
      await point?.(thread, `${step}:firing`);
      await fire(thread, step, value, key);
      await point?.(thread, `${step}:fired`);
    };
    await (guard ? effect(step, send, OPTIONS[step]) : send(null));
    await point?.(thread, `${step}:recorded`);
  };
  const builder = new StateGraph(Annotation.Root({ order: Annotation(), answer: Annotation(), done: Annotation() }))
    .addNode("quote", async (_state: unknown, config: Untyped) => {
      await act(config, "quote", "");
      return { done: false };
    })
    .addNode("pay", async (_state: unknown, config: Untyped) => {
      const answer = interrupt("pay?");
      await point?.(config.configurable.thread_id, "pay:answered");
      await act(config, "pay", answer);
      return { answer };
    })
    .addNode("notify", async ({ answer }: { answer: string }, config: Untyped) => {
      await act(config, "notify", answer);
      return { done: true };
    })
    .addEdge("__start__", "quote")
    .addEdge("quote", "pay")
    .addEdge("pay", "notify");
  if (!guard) return builder.compile({ checkpointer: saver });
  return guardGraph(builder.compile({ checkpointer: guardSaver(saver, { store, ...guard }) }));
}
