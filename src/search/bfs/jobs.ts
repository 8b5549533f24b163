// The search is a generator that yields jobs. Whoever drives it runs each job, on one thread or on many.

import type { ErrorCode } from "../../base/codes.ts";
import type { Tallies } from "../../model/meter.ts";
import type { PackedStep } from "../../model/model-error.ts";
import { NotReady } from "../../model/not-ready.ts";
import type { CacheSnapshot } from "../expand/expander.ts";
import type { IndexRange, VisitedArrays } from "../visited/arrays.ts";
import type { RehashJob } from "../visited/rehash.ts";

/** Visit the states of one level, taking chunks from the shared cursor until it reaches `end` or the round halts. */
export interface VisitJob {
  /** `expand` stores the successors. `look` only evaluates, for a level that the search will not go beyond. */
  readonly kind: "expand" | "look";
  readonly arrays: VisitedArrays;
  readonly end: number;
  /** The most states to take at once. */
  readonly chunk: number;
  /** Halt once more states than this are stored. */
  readonly stateLimit: number;
  /** Ranges that an earlier round took but left, for the calling thread to do first. */
  readonly redo: readonly IndexRange[];
  /** What the calling thread had learned when workers first joined it, so that they need not learn it again. */
  readonly snapshot?: CacheSnapshot;
}

export type Job = VisitJob | RehashJob;

export function isRehash(job: Job): job is RehashJob {
  return job.kind === "finish" || job.kind === "rehash";
}

/** An error as data, which can cross threads. */
interface Thrown {
  readonly code: ErrorCode;
  readonly message: string;
}

/** What one thread saw in one round. The bit sets are over the checklist's predicates. */
export interface RoundResult {
  /** For each binding, how many states enabled it. */
  readonly fired: number[];
  readonly everTrue: number[];
  readonly everFalse: number[];
  /** False in a state that has no successor. */
  readonly stuckFalse: number[];
  /** False in a state whose every successor is itself. Noted only for `deadlockFree`. */
  readonly idleFalse: number[];
  /** Over the predicates of steps: false of some step. */
  readonly stepFalse: number[];
  /** The bindings that this thread first saw change a state. */
  readonly moved: number[];
  /** The model threw, and in which part. */
  failure: (Thrown & { readonly in: "action" | "predicate" }) | undefined;
  spotCheck: (Thrown & { readonly step: PackedStep | undefined }) | undefined;
  /** What was taken but left, and the room that it needs. */
  left: IndexRange[];
  needs: number;
  /** If the search is being timed. */
  tallies?: Tallies;
}

/**
 * Yielding nothing is a pause, in which the driver may report progress and notice a signal. Yielding a promise asks it to
 * wait for that, and is only for a scenario.
 */
export type Work<T> = Generator<Job | Promise<void> | undefined, T, readonly RoundResult[]>;

/** `await`, within a search. */
export function* awaited<T>(promise: Promise<T>): Work<T> {
  let outcome = (): T => undefined as T;
  yield promise.then(
    (value) => {
      outcome = () => value;
    },
    (error: unknown) => {
      outcome = () => {
        throw error;
      };
    },
  );
  return outcome();
}

/** `whenReady`, within a search. */
export function* onceReady<T>(compute: () => T): Work<T> {
  for (;;) {
    try {
      return compute();
    } catch (error) {
      if (!(error instanceof NotReady)) throw error;
      yield* awaited(error.work());
    }
  }
}
