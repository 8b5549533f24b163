// The sentences that the terminal and the page share.
import { changesBetween, describeChanges } from "../../base/compare.ts";
import { counted } from "../../base/text.ts";
import type { Hint } from "./hint.ts";
import type { Move } from "./history.ts";
import type { PropertyStatus } from "./status.ts";

/** A mark and a word for each status, so that neither a terminal nor a page relies on colour. */
export const STATUS_WORDS: Readonly<Record<PropertyStatus["status"], { mark: string; word: string }>> = {
  intact: { mark: "✓", word: "holds so far" },
  met: { mark: "✓", word: "met" },
  pending: { mark: "…", word: "not yet" },
  violated: { mark: "✗", word: "violated" },
};

const LONGEST_CHANGES = 90;

/** The model's own sentence for a move, or else what the move changes: in full, or if that is long, which fields. */
export function sentenceFor(before: unknown, move: Move): string {
  if (move.text !== undefined) return move.text;
  const changes = describeChanges(before, move.state).join(" · ");
  if (changes.length <= LONGEST_CHANGES) return changes;
  const fields = changesBetween(before, move.state).map(({ path }) => path.split(/[.[]/)[0] || "the state");
  return `changes ${[...new Set(fields)].join(", ")}`;
}

export function hintSentence(hint: Hint): string {
  const searched = counted(hint.states, "state");
  if (hint.verdict === "violated") {
    const { steps, property } = hint;
    if (steps.length === 0) return `${property} is violated already.`;
    return `Try ${steps[0]}. From here, ${property} can break in ${counted(steps.length, "step")}.`;
  }
  if (hint.verdict === "inconclusive") return `No violation within ${searched}, but the search was cut short.`;
  if (hint.states === 0) return "There is nothing left to break in this run.";
  return `No new violation can be reached from here: the checker tried all ${searched}. Undo, or switch a fault on.`;
}

export const OUTSIDE = "This state is outside the constraint, so the run ends here.";
