import type { Predicate, ScenarioSummary, Stepper } from "../../model/definition.ts";
import type { Meter } from "../../model/meter.ts";
import type { Calls } from "../../model/schema/calls.ts";
import type { TextRegistry } from "../../model/schema/registry.ts";
import type { Batch } from "./batch.ts";
import type { Expansion, SingleExpander } from "./expansion.ts";

/** One thread's transition cache, for another to start from. */
export interface CacheSnapshot {
  /** Both are in shared memory. */
  readonly trees: Int32Array;
  readonly notes: Uint8Array;
  /** The states that it took to fill it, and the calls among them that it could not answer. */
  readonly visits: number;
  readonly misses: number;
  /** Those of its testers. */
  readonly testers?: readonly (CacheSnapshot | undefined)[];
}

/** What an expander may know of the store. */
export interface StoreView {
  /** The most bytes that the search may take, and whether other threads may join it. */
  readonly budget: number;
  readonly isShared: boolean;
  /** The index of the state at `words[at]`, or -1. */
  indexOf(words: Int32Array, at: number): number;
  /** Some words for each state, for an expander that has `records`. */
  links(): Int32Array;
}

/** Memory that the calling thread shares, and that each worker joins. */
export interface Shareable {
  share(): Int32Array;
  join(words: Int32Array): void;
}

/** Words that only grow. Those from `start` up to `end` are all that a saved search needs of them. */
export interface Records extends Shareable {
  readonly words: Int32Array;
  /** How many words the store must keep beside each state. */
  readonly linkWords: number;
  readonly start: number;
  readonly end: number;
  /** Gives the offset of some new words. */
  allocate(length: number): number;
}

/** Evaluates predicates on packed states or steps, as an expander with no actions would. */
export type Tester = Pick<Expander, "expandRun"> &
  Partial<
    Pick<
      Expander,
      "recheck" | "distrust" | "endChecks" | "origins" | "learningTime" | "shareCache" | "adoptCache" | "meterWith"
    >
  >;

/**
 * A model as the search sees it: states are `width` words, and equal states have equal words. Its successors come in
 * the same order as the stepper's, so a path can be passed between them as a list of positions.
 */
export interface Expander extends SingleExpander {
  readonly width: number;
  readonly stepper: Stepper;
  /** Present if the words are the state itself. */
  readonly packing?: Pick<Calls, "shape" | "codec" | "slots" | "rules">;
  /** Present if the words are only a fingerprint. The store links each to its state, which is in here. */
  readonly records?: Records;
  /** Call when the latest initial states or successors have been stored, with their indices if all of them were. */
  noteStored?(indices?: Int32Array): void;
  /** What numbers its bindings, if it meets them only as it runs. */
  readonly registries?: readonly TextRegistry[];
  /** Every thread's bindings, in an order that does not depend on which met them first. */
  bindingOrder?(): number[];
  /** The calling thread must expand this many states by itself. */
  readonly earlyStates?: number;
  testerOf?(predicates: readonly Predicate[], of: "states" | "steps"): Tester;
  /** The states in which its cache has learned something. */
  origins?(): Batch | undefined;
  /** Appends the initial states. */
  initial(batch: Batch): void;
  /** Evaluates the predicates on the state at `words[at]`. */
  test(words: Int32Array, at: number): void;
  /**
   * Expands the states from `words[at]` on, until it has done `most`, which is at most `BATCH_STATES`, or has that many
   * successors, or is overdue. The result is valid until the expander is next used.
   */
  expandRun(words: Int32Array, at: number, most: number): Expansion;
  /** Call at the end of a search. Throws if the model has changed its mind since the start. */
  recheck(): void;
  /** Call when a finding does not replay. Throws if the cache may be why. */
  distrust?(): void;
  /** Stops the spot checks, so that the trace to one that failed can be found. */
  endChecks?(): void;
  /** Has its calls counted from now on, until it is called with none. */
  meterWith?(meter: Meter | undefined): void;
  /** Its transition cache, if it has begun one. */
  shareCache?(): CacheSnapshot | undefined;
  /** Starts from another thread's cache for the same model, unless it has begun its own. Says which. */
  adoptCache?(snapshot: CacheSnapshot): boolean;
  /** Milliseconds spent on learning and on spot checks, which every other thread would spend again. There are none until the cache starts. */
  readonly learningTime?: number;
  /** Bytes that the expander itself keeps for the states that it has seen. */
  retained?(measuredHeap?: number): number;
  /** Those may grow at any rate, and show only in a measurement of the heap. */
  readonly fillsHeap?: true;
  /** Runs the async code behind the states from `words[at]` on, for a while. Gives how many can now be expanded. */
  prepare?(words: Int32Array, at: number, most: number): Promise<number>;
  /** How often that code has been started. */
  readonly runs?: number;
  /** Where a bound of the model's own has kept the search from going on. */
  readonly cuts?: ReadonlySet<string>;
  /** What the model adds to the report. */
  survey?(isComplete: boolean): { scenario: ScenarioSummary; hollows: string[] };
}
