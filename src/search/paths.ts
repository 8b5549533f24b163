import { ModelError } from "../model/model-error.ts";
import type { Setting } from "./levels.ts";
import { Batch, hasBit, setBit, wordsFor } from "./machine/machine.ts";
import type { Work } from "./work.ts";

/** A run, as the position of its first state among the initial states, then of each step among the successors. */
export type Path = readonly number[];

/** What is known of a state as it is visited. `error` is what the model threw there, if anything. */
export interface Visit {
  readonly truth: Int32Array;
  readonly stuck: boolean;
  readonly error?: ModelError;
  readonly predicatesFailed?: boolean;
}

export interface Target {
  readonly depth: number;
  readonly matches: (visit: Visit) => boolean;
}

export interface Finding {
  /** For each target, the path to it and what the model threw there. Missing if the model did not repeat itself. */
  readonly hits: ({ readonly path: Path; readonly error?: ModelError } | undefined)[];
  /** A path whose last step led to a state that the search never saw. */
  readonly stray?: Path;
}

const VISITS_PER_PAUSE = 2 ** 14;

/**
 * For each target, finds the first shortest path in the order that initial states and bindings were declared.
 *
 * Which thread first reached a state is a race, so the store keeps no parents. Instead this goes depth-first along
 * the steps that lead exactly one level deeper. It first meets each state by the first shortest path to it.
 */
export function* findPaths(setting: Setting, levels: readonly number[], targets: readonly Target[]): Work<Finding> {
  const { machine, inserter } = setting.visitor;
  const { views } = setting.store;
  const hits: Finding["hits"] = targets.map(() => undefined);
  const deepestOpen = (): number =>
    targets.reduce((most, { depth }, i) => (hits[i] ? most : Math.max(most, depth)), -1);
  let deepest = deepestOpen();
  if (deepest < 0) return { hits };
  const seen = new Int32Array(wordsFor(levels[deepest + 1]));

  // The stack holds the successors of every state on the path. Frame d is the candidates for depth d.
  const stack = new Batch(machine.width);
  machine.initial(stack);
  const frames = [{ start: 0, next: 0, end: stack.count }];
  const path = (): Path => frames.map(({ start, next }) => next - 1 - start);

  for (let visits = 1; frames.length > 0 && deepest >= 0; visits++) {
    if (visits % VISITS_PER_PAUSE === 0) yield;
    const depth = frames.length - 1;
    const frame = frames[depth];
    if (frame.next === frame.end || depth > deepest) {
      frames.pop();
      continue;
    }
    const at = frame.next++ * machine.width;
    const index = inserter.indexOf(views, stack.words, at);
    if (index < 0 || index >= levels[depth + 1]) return { hits, stray: path() };
    if (index < levels[depth] || hasBit(seen, index)) continue;
    setBit(seen, index, true);

    stack.count = frame.end;
    const visit = inspect(setting, stack, at);
    for (let i = 0; i < targets.length; i++) {
      if (hits[i] || targets[i].depth !== depth || !targets[i].matches(visit)) continue;
      hits[i] = { path: path(), error: visit.error };
      deepest = deepestOpen();
    }
    if (depth < deepest) frames.push({ start: frame.end, next: frame.end, end: stack.count });
  }
  return { hits };
}

function inspect({ visitor: { machine } }: Setting, stack: Batch, at: number): Visit {
  const { words, count } = stack;
  const { truth } = machine;
  const error = errorOf(() => machine.expand(words, at, stack));
  if (error === undefined) return { truth, stuck: stack.count === count };
  stack.count = count;
  const inPredicate = errorOf(() => machine.test(words, at));
  return { truth, stuck: false, error: inPredicate ?? error, predicatesFailed: inPredicate !== undefined };
}

function errorOf(run: () => void): ModelError | undefined {
  try {
    run();
    return undefined;
  } catch (error) {
    if (error instanceof ModelError) return error;
    throw error;
  }
}
