import type { AsyncLocalStorage } from "node:async_hooks";
import { ROOT } from "../core/run.ts";
import type { EffectFunction, EffectOptions } from "../effect.ts";
import { GuardError } from "../errors.ts";
import { type Session, sessionOf } from "./session.ts";
import { type Config, LENT_SAVER, SCRATCHPAD, type Scratchpad, TASK_ID } from "./types.ts";

/** Where LangChain keeps the running task's config, so that every copy of it in a process finds the same one. */
const CONTEXT = Symbol.for("ls:tracing_async_local_storage");
const CONFIG = Symbol.for("lc:child_config");

type Context = AsyncLocalStorage<{ extra?: { [CONFIG]?: Config } } | undefined>;

/**
 * Runs `fn` at most once for this step, however often the step is replayed, and gives its result as JSON. Call it
 * in a node, tool or task of a guarded graph. `name` must be the same on each replay, and unique within the step.
 */
export async function effect<T>(name: string, fn: EffectFunction<T>, options?: EffectOptions): Promise<T> {
  const config = (globalThis as { [CONTEXT]?: Context })[CONTEXT]?.getStore()?.extra?.[CONFIG] ?? {};
  const { configurable = {} } = config;
  const session = sessionOf(configurable[LENT_SAVER]);
  const task = configurable[TASK_ID];
  if (!session || typeof task !== "string") {
    throw new GuardError("unguarded", `Effect "${name}" was not run: it must be called in a node of a guarded graph.`);
  }
  const scratchpad = configurable[SCRATCHPAD] as Scratchpad;
  const enclosing = Object.entries(configurable.checkpoint_map as Record<string, string>);
  checkTaskIdIsStable(session, enclosing);

  const checkpoints = enclosing.map(([, id]) => id);
  // Outermost first. A `task()` has its caller's id in its namespace; a `checkpointer: true` subgraph has not.
  const callers = enclosing
    .slice(1)
    .map(([namespace]) => session.callers.get(namespace) ?? namespace.split(":").at(-1));
  const tasks = [...callers, task] as string[];
  const site = {
    step: askerBeforeFork(session, checkpoints, scratchpad) ?? task,
    scope: [...new Set([...checkpoints, ...tasks])],
    outermost: tasks[0],
    used: session.attempts.of(scratchpad).used,
    anchors: () => session.anchorsAfter(checkpoints),
  };
  return session.effects.run(site, name, fn, options);
}

/** What a node did before its question belongs to both branches of a fork, so it keeps the first branch's keys. */
function askerBeforeFork({ origin }: Session, checkpoints: string[], scratchpad: Scratchpad): string | undefined {
  const isAtFork =
    origin?.metadata?.source === "fork" && checkpoints.length === 1 && checkpoints[0] === origin.checkpoint.id;
  return isAtFork && scratchpad.interruptCounter === -1 ? origin.metadata?.rmc_asked_by : undefined;
}

/**
 * A `task()` gets a new id each time that its caller is retried, and its effects would get new keys. It shares its
 * caller's checkpoint, and the only caller whose retry policy can be seen from here is a node of the outermost graph.
 */
function checkTaskIdIsStable({ graph }: Session, enclosing: [namespace: string, checkpoint: string][]): void {
  enclosing.forEach(([caller, checkpoint], depth) => {
    if (caller === ROOT || checkpoint !== enclosing[depth - 1]?.[1]) return;
    const node = depth === 1 ? graph?.nodes[caller.split(":")[0]] : undefined;
    if (node && (node.retryPolicy ?? graph?.retryPolicy) === undefined) return;
    throw new GuardError(
      "unsupported",
      "effect() works under a task() only if that is called by the entrypoint, or by a node of the outermost graph " +
        "with no retry policy. A retry of any other caller could repeat the effect. Move the effect to the caller.",
    );
  });
}
