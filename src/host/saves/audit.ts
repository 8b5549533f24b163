import { ModelError, SpotCheckError } from "../../model/model-error.ts";
import type { SearchContext } from "../../search/bfs/bfs.ts";
import type { LevelResults } from "../../search/bfs/levels.ts";
import { badStartOf } from "../../search/bfs/starts.ts";
import type { Goal } from "../../search/checklist.ts";
import { Batch } from "../../search/expand/batch.ts";
import { hasBit } from "../../search/expand/bits.ts";

const SAMPLE = 50_000;

/**
 * Whether the model still does what a restored search recorded, on an even sample of the states that it expanded.
 * This catches changes that no source file shows. A fingerprint store has no such states.
 */
export function stillAgrees(
  { visited, thread, checklist }: SearchContext,
  { levels, firstDepths }: LevelResults,
): boolean {
  const { arrays } = visited;
  const { stepper } = thread.expander;
  const startsAlike = (goal: Goal): boolean =>
    (badStartOf(stepper, goal) !== undefined) === (firstDepths.startFalse[goal.stepBit] === 0);
  if (!checklist.goals.every(startsAlike)) return false;
  const { width, truth } = thread.expander;
  const expanded = arrays.levels ? 0 : levels[levels.length - 2];
  const successors = new Batch(width);
  for (let index = 0, depth = 0; index < expanded; index += Math.ceil(expanded / SAMPLE)) {
    while (index >= levels[depth + 1]) depth++;
    successors.count = 0;
    const { words, base } = thread.inserter.read(arrays, index, index + 1);
    try {
      thread.space.expand(words, (index - base) * width, successors);
    } catch (error) {
      if (error instanceof ModelError && !(error instanceof SpotCheckError)) return false;
      throw error;
    }
    for (let bit = 0; bit < checklist.predicates.length; bit++) {
      const firstSeen = firstDepths[hasBit(truth, bit) ? "everTrue" : "everFalse"][bit];
      if (firstSeen < 0 || firstSeen > depth) return false;
    }
    for (let bit = 0; bit < checklist.stepPredicates.length; bit++) {
      const firstSeen = firstDepths.stepFalse[bit];
      if (hasBit(thread.space.steps?.broken ?? [], bit) && (firstSeen < 0 || firstSeen > depth)) return false;
    }
    for (let i = 0; i < successors.count; i++) {
      const isStored = thread.indexOf(arrays, successors.words, i * width) >= 0;
      if (isStored === (thread.space.isOutside[i] === 1)) return false;
    }
  }
  return true;
}
