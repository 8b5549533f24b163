import { ModelError, SpotCheckError } from "../../model/model-error.ts";
import type { Path } from "../../model/run/replay.ts";
import { Batch } from "../expand/batch.ts";
import { hasBit, setBit, wordsFor } from "../expand/bits.ts";
import type { SearchContext } from "./bfs.ts";
import { onceReady, type Work } from "./jobs.ts";

/** What is known of a state as it is visited. `error` is what the model threw there, if anything. */
export interface Visit {
  readonly truth: Int32Array;
  /** The state is at `words[at]`. */
  readonly words: Int32Array;
  readonly at: number;
  /** It has no successor, or none but itself. */
  readonly stuck: boolean;
  readonly idle: boolean;
  readonly error?: ModelError;
  readonly predicatesFailed?: boolean;
}

export interface Target {
  readonly depth: number;
  readonly matches: (visit: Visit) => boolean;
}

export interface FoundPaths {
  /** For each target, the path to it and what the model threw there. Missing if the model did not repeat itself. */
  readonly hits: ({ readonly path: Path; readonly error?: ModelError } | undefined)[];
  /** A path whose last step led to a state that the search never saw. */
  readonly stray?: Path;
}

const VISITS_PER_PAUSE = 32;

/**
 * For each target, finds the first shortest path in the order that initial states and bindings were declared.
 *
 * Which thread first reached a state is a race, so the store keeps no parents. Instead this goes depth-first along
 * the steps that lead exactly one level deeper. It first meets each state by the first shortest path to it. It
 * follows real states, so with symmetry it finds the path that it would find without.
 */
export function* findPaths(
  context: SearchContext,
  levels: readonly number[],
  targets: readonly Target[],
): Work<FoundPaths> {
  const { thread } = context;
  const { expander, space } = thread;
  const { arrays } = context.visited;
  const hits: FoundPaths["hits"] = targets.map(() => undefined);
  const deepestOpen = (): number =>
    targets.reduce((most, { depth }, i) => (hits[i] ? most : Math.max(most, depth)), -1);
  let deepest = deepestOpen();
  if (deepest < 0) return { hits };
  const seen = new Int32Array(wordsFor(levels[deepest + 1]));

  // The stack holds the states that wait their turn, each with its position among its parent's successors where a
  // batch would have its binding. Frame d is those at depth d.
  const stack = new Batch(expander.width);
  const frames: { next: number; end: number }[] = [];
  const path = (): Path => frames.map(({ next }) => stack.bindings[next - 1]);

  /** Makes a frame of the states from `start` on that are new and one level deeper. Gives a stray's position, or -1. */
  const descend = (start: number): number => {
    const depth = frames.length;
    const { words, bindings, count, width } = stack;
    stack.count = start;
    for (let i = start; i < count; i++) {
      if (space.isOutside[i - start] === 1) continue;
      const index = thread.indexOf(arrays, words, i * width);
      if (index < 0 || index >= levels[depth + 1]) return i - start;
      if (index < levels[depth] || hasBit(seen, index)) continue;
      setBit(seen, index, true);
      for (let word = 0; word < width; word++) words[stack.count * width + word] = words[i * width + word];
      bindings[stack.count++] = i - start;
    }
    frames.push({ next: start, end: stack.count });
    return -1;
  };

  space.initial(stack);
  let stray = descend(0);
  for (let visits = 1; frames.length > 0 && deepest >= 0 && stray < 0; visits++) {
    if (visits % VISITS_PER_PAUSE === 0) yield;
    const depth = frames.length - 1;
    const frame = frames[depth];
    if (frame.next === frame.end || depth > deepest) {
      frames.pop();
      continue;
    }
    const at = frame.next++ * expander.width;
    stack.count = frame.end;
    const visit = expander.prepare ? yield* onceReady(() => inspect(context, stack, at)) : inspect(context, stack, at);
    for (let i = 0; i < targets.length; i++) {
      if (hits[i] || targets[i].depth !== depth || !targets[i].matches(visit)) continue;
      hits[i] = { path: path(), error: visit.error };
      deepest = deepestOpen();
    }
    if (depth < deepest) stray = descend(frame.end);
  }
  return stray < 0 ? { hits } : { hits, stray: [...path(), stray] };
}

function inspect({ thread: { expander, space } }: SearchContext, stack: Batch, at: number): Visit {
  const { words, count } = stack;
  const { truth } = expander;
  const error = errorOf(() => space.expand(words, at, stack));
  if (error === undefined) {
    return { truth, words, at, stuck: stack.count === count, idle: stack.isIdle(count, stack.count, words, at) };
  }
  stack.count = count;
  const inPredicate = errorOf(() => expander.test(words, at));
  const predicatesFailed = inPredicate !== undefined;
  return { truth, words, at, stuck: false, idle: false, error: inPredicate ?? error, predicatesFailed };
}

function errorOf(run: () => void): ModelError | undefined {
  try {
    run();
    return undefined;
  } catch (error) {
    if (error instanceof ModelError && !(error instanceof SpotCheckError)) return error;
    throw error;
  }
}
