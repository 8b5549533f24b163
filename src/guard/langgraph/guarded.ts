// What marks a checkpointer as guarded, and how a call names its thread.

import { checkName, type GuardSettings, optionalName } from "../options.ts";
import type { Config, Saver } from "./types.ts";

export type SameQuestion = (shown: unknown, now: unknown) => boolean;

/** What `guardSaver` was given. */
export interface Guarded {
  readonly inner: Saver;
  readonly settings: GuardSettings;
  readonly sameQuestion: SameQuestion | undefined;
}

export const GUARDED = Symbol.for("rmc.guard.saver");

export function guardedOf(saver: unknown): Guarded | undefined {
  return (saver as { [GUARDED]?: Guarded } | undefined)?.[GUARDED];
}

export function threadOf(config: Config): string {
  const thread = config.configurable?.thread_id;
  return checkName(typeof thread === "number" ? String(thread) : thread, "configurable.thread_id");
}

export function nameIn(config: Config, key: "fork_id" | "input_id"): string | null {
  return optionalName(config.configurable?.[key], `configurable.${key}`);
}

/** The config of a thread's own graph. */
export const rootOf = (config: Config): Config => ({ configurable: { thread_id: config.configurable?.thread_id } });
