// Warnings about a trace: it is a true run of the model, but perhaps not the one that was meant.
import { show } from "../../base/show.ts";
import { counted } from "../../base/text.ts";
import type { Ambiguity } from "./recording.ts";

const LISTED = 4;

const WORDS: Readonly<Record<Ambiguity["kind"], (step: number, names: readonly string[]) => string>> = {
  open: (step, labels) => {
    const listed = [...labels.slice(0, LISTED), ...(labels.length > LISTED ? [`${labels.length - LISTED} more`] : [])];
    const advice = "To settle it, run Quint with --mbt, and name each `nondet` as the model names the argument.";
    return `Step ${step} could be ${listed.join(" or ")}, and is shown as the first. ${advice}`;
  },
  "unknown-action": (step, [recorded, shown]) =>
    `Step ${step} is ${show(recorded)} in the trace, which is no action of the model. Its states fit ${shown}.`,
  "other-picks": (step, [shown, picked]) => `The states of step ${step} fit ${shown}, but its picks suggest ${picked}.`,
  stutter: (step, [action]) =>
    `In the file, step ${step} is ${action} and changes nothing. The model has no such step there, so it is left out.`,
};

/** One warning for each kind of doubt, which tells the first and counts the rest. */
export function warningsAbout(doubts: readonly Ambiguity[]): string[] {
  return [...new Set(doubts.map(({ kind }) => kind))].map((kind) => {
    const [{ step, names }, ...others] = doubts.filter((doubt) => doubt.kind === kind);
    const more = others.length > 0 ? ` (${counted(others.length, "more step")} like it.)` : "";
    return WORDS[kind](step, names) + more;
  });
}

export function unfairLoop(id: string): string {
  return `The loop would break ${show(id)}, but it is not fair in this model: it leaves out a fair action.`;
}

export function fromReport(warning: string): string {
  return `From the search that made the report: ${warning}`;
}
