import type { AsyncLocalStorage } from "node:async_hooks";
import type { EffectCall, EffectSite } from "../effect.ts";
import type { EffectFunction } from "../effect-options.ts";
import { badUsage, GuardError } from "../errors.ts";
import type { Json } from "../json.ts";
import { attemptOf, type TaskAttempt } from "./attempt.ts";
import { isPause } from "./internals.ts";
import { type Config, TASK_ID } from "./types.ts";
import { otherCopy } from "./versions.ts";

/** Where LangChain keeps the running task's config, so that every copy of it in a process finds the same one. */
const CONTEXT = Symbol.for("ls:tracing_async_local_storage");
const CONFIG = Symbol.for("lc:child_config");

type Context = AsyncLocalStorage<{ extra?: { [CONFIG]?: Config } } | undefined>;

export const runningConfig = (): Config =>
  (globalThis as { [CONTEXT]?: Context })[CONTEXT]?.getStore()?.extra?.[CONFIG] ?? {};

/**
 * Runs `fn` at most once for this step, however often the step is replayed, and gives its result as JSON. Call it
 * in a node, tool or task of a guarded graph. `name` must be the same on each replay, and unique within the step.
 */
export function effect<T>(...call: EffectCall<T>): Promise<Json<T>> {
  const config = runningConfig();
  return effectIn(attemptOf(config)?.toolRuns?.at(config), ...call);
}

export async function effectIn<T>(tool: EffectSite["tool"], ...[name, fn, ...rest]: EffectCall<T>): Promise<Json<T>> {
  const config = runningConfig();
  const attempt = attemptOf(config);
  if (!attempt)
    throw new GuardError("unguarded", `Effect "${name}" was not run: it must be called in a node of a guarded graph.`);
  if (config.configurable?.[TASK_ID] !== attempt.place.task) throw attempt.refuse(otherCopy());
  const { session } = attempt.setup;
  const checkpoints = attempt.chain.map(({ place }) => place.checkpoint);
  const step = askerBeforeFork(attempt) ?? attempt.place.task;
  attempt.keepOutOfCache();
  const site = { attempt, step, tool, anchors: () => session.anchorsAfter(checkpoints) };
  return session.effects.run(site, [name, typeof fn === "function" ? withoutPause(fn) : fn, ...rest]);
}

/** A replay cannot go back into an effect's function, and nothing says how far that had got when it paused. */
function withoutPause<T>(fn: EffectFunction<T>): EffectFunction<T> {
  return async (...args) => {
    try {
      return await fn(...args);
    } catch (error) {
      if (!isPause(error)) throw error;
      throw badUsage(
        "interrupt() was called within an effect, or a tool that guardTools names. Ask before the effect begins",
      );
    }
  };
}

/** What a node did before its question belongs to both branches of a fork, so it keeps the first branch's keys. */
function askerBeforeFork({ setup, place, answered }: TaskAttempt): string | undefined {
  const { origin } = setup.session;
  const isAtFork =
    origin?.metadata?.source === "fork" && place.call === null && place.checkpoint === origin.checkpoint.id;
  return isAtFork && answered === 0 && setup.answers.length > 0 ? origin.metadata?.rmc_asked_by : undefined;
}
