// What the guard tells `onEvent`.

import type { GuardErrorCode } from "../base/codes.ts";
import { badUsage, GuardError } from "./errors.ts";

/** `run` is the run's id, which under LangGraph is the thread's. */
export type GuardEvent =
  /** A call was admitted. */
  | { type: "claim"; run: string; owner: string; token: number }
  /** The claim that is reported next took the run from an owner whose lease had ended. */
  | { type: "takeover"; run: string; owner: string; token: number; from: string }
  /** A call ended with a `GuardError`. */
  | { type: "refusal"; run: string; code: GuardErrorCode; message: string }
  /** An effect was given its recorded result, and did not fire. */
  | { type: "replay"; run: string; key: string; name: string }
  /** An effect was left in doubt, or found so. */
  | { type: "doubt"; run: string; key: string; name: string };

export type Emit = (event: GuardEvent) => void;

/** Calls a listener so that nothing it throws, rejects with or waits for can change a run. */
export function emitterFor(onEvent: ((event: GuardEvent) => unknown) | undefined): Emit {
  if (onEvent === undefined) return () => {};
  if (typeof onEvent !== "function") throw badUsage("onEvent must be a function.");
  const tell = async (event: GuardEvent): Promise<unknown> => onEvent(event);
  return (event) => void tell(event).catch(() => {});
}

const reported = new WeakSet<GuardError>();

/** Reports one of the guard's own errors, once however many layers it passes through. */
export function reportRefusal({ emit }: { readonly emit: Emit }, run: string, error: unknown): void {
  if (!(error instanceof GuardError) || reported.has(error)) return;
  reported.add(error);
  emit({ type: "refusal", run, code: error.code, message: error.message });
}
