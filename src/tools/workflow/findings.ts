// Violations, folded by their cause, each with a sentence on why it happens and one on what to do.
import { partsOfProperty, type WorkflowPropertyKind } from "../../../models/workflow/property-kinds.ts";
import { undoneBy, type Workflow } from "../../../models/workflow/workflow.ts";
import type { Trace } from "../../model/trace.ts";
import type { PropertyReport } from "../../results/reports.ts";
import { type CauseKind, type Line, type RootCause, WHOLE_EXECUTION } from "./dialect.ts";
import { dialectOf } from "./dialects.ts";

export interface Finding {
  readonly cause: CauseKind;
  /** The ids of the properties that it breaks, the one with the shortest counterexample first. */
  readonly properties: readonly string[];
  readonly steps: readonly string[];
  /** Why it may do no harm. */
  readonly doubt?: RootCause["doubt"];
  readonly why: string;
  /** What usually mends it. Only a suggestion has been verified. */
  readonly advice: string;
}

/** An undo's own errors come last, so that they do not hide what is wrong without them. */
const GRAVEST_FIRST: readonly WorkflowPropertyKind[] = ["UNDONE", "APPROVED", "EO", "LIVE", "UNDO"];

export function findingsIn(workflow: Workflow, properties: readonly PropertyReport[]): Finding[] {
  const causeOf = dialectOf(workflow).causes(workflow);
  const rank = (id: string, { doubt }: RootCause): number =>
    GRAVEST_FIRST.indexOf(partsOfProperty(id).kind) +
    { opaque: 0.5, overwrite: GRAVEST_FIRST.length, none: 0 }[doubt ?? "none"];
  const violations = properties
    .filter(({ verdict, trace }) => verdict === "violated" && trace)
    .map((property) => ({ id: property.id, length: (property.trace as Trace).steps.length, cause: causeOf(property) }))
    .sort((a, b) => rank(a.id, a.cause) - rank(b.id, b.cause) || a.length - b.length);
  const folds = new Map<string, typeof violations>();
  for (const violation of violations) {
    const { kind, at, doubt } = violation.cause;
    const key = JSON.stringify([kind, kind === "own-failure" ? null : at, doubt]);
    folds.set(key, [...(folds.get(key) ?? []), violation]);
  }
  return [...folds.values()].map((fold) => {
    const [why, advice] = wordsFor(fold[0].cause, workflow);
    const steps = fold.flatMap(({ cause }) => cause.steps);
    const { kind, doubt } = fold[0].cause;
    return { cause: kind, properties: fold.map(({ id }) => id), steps, ...(doubt && { doubt }), why, advice };
  });
}

/** The story of a violated property. It tells in full the steps that the property is about, and their undos. */
export function storyFor(workflow: Workflow, property: PropertyReport): Line[] {
  const dialect = dialectOf(workflow);
  const { steps, at } = dialect.causes(workflow)(property);
  const undone = workflow.steps.filter(({ id }) => steps.includes(id)).flatMap(undoneBy);
  const focus = [...steps, ...undone, ...steps.flatMap((id) => undoOf(workflow, id) ?? []), ...(at ? [at] : [])];
  return dialect.story(workflow, property.trace as Trace, focus);
}

export function undoOf({ steps }: Workflow, id: string): string | undefined {
  return steps.find((step) => undoneBy(step).includes(id))?.id;
}

function wordsFor(cause: RootCause, workflow: Workflow): [why: string, advice: string] {
  const { kind, steps, at, last, doubt } = cause;
  const [id] = steps;
  const undo = undoOf(workflow, id);
  const key = {
    opaque:
      "rmc cannot see the code. If it only reads, set its effect to none; if it is idempotent, to keyed. If not, make it so.",
    overwrite:
      "This write overwrites, or has a condition, so a repeat is often harmless. If it is, and triggers nothing, set its effect to keyed.",
    none: "Send an idempotency key that is the same on every attempt (effect: keyed).",
  }[doubt ?? "none"];
  const keyOr = (other: string): string => (doubt === "overwrite" ? key : `${key} Or ${other}.`);
  const turn = at === undefined ? "A cancel" : `A failure of ${at}`;
  const unlessMeant = `If ${id} is meant to run either way, set unapproved to true on it.`;
  const words: Record<CauseKind, [string, string]> = {
    retry: [
      "An error or a timeout can come after the effect has landed, and the retry sends it again.",
      workflow.from ? keyOr("retry only refusals, such as throttling") : key,
    ],
    "retry-loop": ["After an error the run goes back, and does again what may already have been done.", key],
    "retry-around": [
      "A Retry on a Parallel or a Map runs all of it again, the parts that succeeded too.",
      keyOr("move the Retry to the tasks inside"),
    ],
    crash: [
      "After a crash, the store has no record of an effect that has landed, so its step runs again.",
      keyOr("commit it with its record, if it is a write to the same database"),
    ],
    freeze: ["A worker that only stalls is taken for dead, so two workers run the step.", key],
    race: [
      "Two workers both read the store before either has recorded the step.",
      keyOr("claim each step before it runs (claim: read-path)"),
    ],
    reentry: [
      "Resuming runs the waiting step from its top, and the effect comes before the wait.",
      "Move the effect behind the approval, or into a step of its own.",
    ],
    "second-start": [
      "A repeated start begins a run of its own, which knows nothing of the first.",
      "Name the run after its starting message (runs: by-id), or make a key from that message's id.",
    ],
    express: ["An Express execution runs at least once, so it may run twice.", keyOr("use a Standard one")],
    "key-lapses": [
      "The effect can be sent again after the receiver has forgotten its key.",
      "Keep the key for longer, or put a bound on the waits in between.",
    ],
    "key-changes": [
      "The key is made anew, so the receiver cannot know the repeat.",
      "Make the key from ids that stay the same, such as the order's (key: stable).",
    ],
    "stale-answer": [
      "An answer does not name its question, so a late or repeated one opens another.",
      "Send the question's id with each answer (answers: by-id).",
    ],
    "shared-answer": ["One answer opens every step that is waiting.", "Address each answer to one question."],
    "refusal-leads-on": [
      `When ${at} gets no yes, the run still comes to ${id}.`,
      `Send that case elsewhere. ${unlessMeant}`,
    ],
    "error-leads-on": [
      `${turn} takes the run around an approval, to ${id}.`,
      `Send that case elsewhere. ${unlessMeant}`,
    ],
    "own-failure": [
      "A step that fails may have had its effect, and its own failure does not lead to its undo.",
      `Send a failure of ${id} to ${undo} too.`,
    ],
    "other-failure": [
      `${turn} ends the run without passing ${undo}.`,
      at === WHOLE_EXECUTION
        ? "No Catch sees that timeout. Put the limit on the tasks, or undo from outside when an execution times out."
        : `Send that case to ${undo}, or to an undo that leads on to it.`,
    ],
    "lands-after-undo": [
      "An attempt that is still on its way can land after its undo has run.",
      `Have the receiver remember ${last}, and drop what comes after it (tombstone: true).`,
    ],
    "undo-fails": [
      "An undo can fail for good, and then nothing takes the effect back.",
      "Retry it until it succeeds (retry: forever), or make sure that a person hears of the failed run.",
    ],
    "starved-join": [
      "A join needs a step that this run never comes to.",
      "Where only one side of a choice runs, write firstOf in place of needs.",
    ],
    "lost-answer": [
      "The answer can come before the run waits for it, and nothing keeps it.",
      "Store an early answer (early: kept), or give the wait a timeout.",
    ],
    "stuck-claim": ["A worker that crashes never gives up its claim.", "Let a claim expire (lease: true)."],
    "no-recovery": [
      "Nothing takes the run up again after a crash.",
      "Resume it from its records (recovery: continue).",
    ],
    "endless-loop": [
      "A run can enter states from which no path leads to an end.",
      "Give the loop a way out, or the machine a TimeoutSeconds.",
    ],
  };
  return words[kind];
}
