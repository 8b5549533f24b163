// Finds the smallest sets of changes under which everything holds.
//
// Whether a step's effect repeats depends on the runtime and on that step's own fields. So only the runtime's changes
// are tried in every combination. Under each, all the steps that still fire twice try their own changes side by side,
// one each in a search, and any other counterexample names its repair. A set is suggested only after a complete search
// of exactly that set.
import type { Workflow, WorkflowStep } from "../../../models/workflow/workflow.ts";
import { RmcError } from "../../base/errors.ts";
import type { Report } from "../../results/reports.ts";
import { keyChanges, moveChanges, runtimeChangeSets, transactionChanges } from "./changes.ts";
import { dialectOf } from "./dialects.ts";
import { withOverrides } from "./overrides.ts";
import { repairFor } from "./repairs.ts";
import type { Fix, Suggestion, WorkflowReport } from "./report.ts";

/** Checks every property of a workflow. */
export type Judge = (workflow: Workflow) => Promise<Report>;

/** What a search of the changed workflow found. */
interface Outcome {
  readonly states: number;
  readonly isComplete: boolean;
  /** Each violated property, with the repair that its counterexample names. */
  readonly violations: readonly { readonly id: string; readonly repair: Fix | undefined }[];
}

/** Checks the workflow with some changes, unless they are not worth a search or make no valid workflow. */
type Trial = (changes: readonly Fix[]) => Promise<Outcome | undefined>;

type Suggestions = Required<Pick<WorkflowReport, "suggestions" | "suggestionsComplete">>;

/** `known` is the report of the workflow as it stands, if every property has been checked. */
export async function suggest(workflow: Workflow, judge: Judge, known?: Report): Promise<Suggestions> {
  const outcomes = new Map<string, Outcome>(known ? [["[]", outcomeOf(workflow, known)]] : []);
  let isInterrupted = false;
  const trial: Trial = async (changes) => {
    const key = JSON.stringify(changes.map(({ params }) => params));
    const changed = outcomes.has(key) || isInterrupted ? undefined : changedBy(workflow, changes);
    if (changed) {
      const report = await judge(changed);
      isInterrupted = report.stoppedBy === "interrupted";
      outcomes.set(key, outcomeOf(changed, report));
    }
    return outcomes.get(key);
  };

  const keysFirst = (step: WorkflowStep): Fix[] => keyChanges(workflow, step);
  const moveFirst = (step: WorkflowStep): Fix[] => [...moveChanges(workflow, step), ...keysFirst(step)];
  const transactionFirst = (step: WorkflowStep): Fix[] => [...transactionChanges(workflow, step), ...moveFirst(step)];
  const found: Suggestion[] = [];
  const isBeaten = (other: readonly Fix[]): boolean => found.some(({ changes }) => isBetter(changes, other));
  // Keys are only ever added or lengthened, so a beaten set stays beaten. A move or a transaction may yet give way to a key.
  const mayGiveWay = ({ kind }: Fix): boolean => kind === "move" || kind === "transaction";
  const trialIfPromising: Trial = async (changes) =>
    isBeaten(changes) && !changes.some(mayGiveWay) ? undefined : trial(changes);
  for (const base of runtimeChangeSets(workflow)) {
    const isTransactionKnown = found.some(({ changes }) => changes.some(({ kind }) => kind === "transaction"));
    for (const optionsOf of [moveFirst, keysFirst, ...(isTransactionKnown ? [] : [transactionFirst])]) {
      const mended = await mend(workflow, base, optionsOf, trialIfPromising);
      const pruned = mended && !isBeaten(mended.changes) ? await prune(mended, trial) : undefined;
      if (pruned && !isBeaten(pruned.changes)) found.push(pruned);
    }
  }
  return {
    suggestions: found.filter(({ changes }) => changes.length > 0).sort((a, b) => a.changes.length - b.changes.length),
    suggestionsComplete: [...outcomes.values()].every(({ isComplete }) => isComplete),
  };
}

function changedBy(workflow: Workflow, changes: readonly Fix[]): Workflow | undefined {
  try {
    return withOverrides(workflow, Object.assign({}, ...changes.map(({ params }) => params)));
  } catch (error) {
    if (error instanceof RmcError) return undefined;
    throw error;
  }
}

function outcomeOf(workflow: Workflow, { states, complete, properties }: Report): Outcome {
  const causeOf = dialectOf(workflow).causes(workflow);
  const violations = properties
    .filter(({ verdict }) => verdict === "violated")
    .map((property) => ({ id: property.id, repair: property.trace && repairFor(causeOf(property), workflow) }));
  return { states, isComplete: complete, violations };
}

/** Moves each step that fires twice on to its next option, and adds each repair, until all holds or nothing new helps. */
async function mend(
  { steps }: Workflow,
  base: readonly Fix[],
  optionsOf: (step: WorkflowStep) => Fix[],
  trial: Trial,
): Promise<Suggestion | undefined> {
  const options = new Map(steps.map((step) => [`EO:${step.id}`, optionsOf(step)]));
  const chosen = new Map<string, Fix>();
  const repairs = new Map<string, Fix>();
  const tried = new Set<string>();
  for (;;) {
    const changes = [...repairs.values(), ...base, ...[...options.keys()].flatMap((id) => chosen.get(id) ?? [])];
    const outcome = await trial(changes);
    if (!outcome?.isComplete) return undefined;
    if (outcome.violations.length === 0) return { changes, states: outcome.states };
    const settings = new Set<string>();
    for (const { id, repair } of outcome.violations) {
      const next = options.has(id) ? options.get(id)?.shift() : repair;
      if (next === undefined) return undefined;
      const [setting, key] = [Object.keys(next.params)[0], JSON.stringify(next.params)];
      if (options.has(id)) chosen.set(id, next);
      else if (settings.has(setting) || tried.has(key)) continue;
      else repairs.set(setting, next);
      settings.add(setting);
      tried.add(key);
    }
    if (settings.size === 0) return undefined;
  }
}

/** One change can make another needless only through an undo or a route, so only such sets are tried without each. */
async function prune(suggestion: Suggestion, trial: Trial): Promise<Suggestion> {
  const isLoose = ({ kind }: Fix): boolean => kind.includes("undo") || kind === "tombstone" || kind === "stop";
  let best = suggestion;
  for (const change of suggestion.changes.some(isLoose) ? suggestion.changes.toReversed() : []) {
    const changes = best.changes.filter((other) => other !== change);
    const outcome = await trial(changes);
    if (outcome?.isComplete && outcome.violations.length === 0) best = { changes, states: outcome.states };
  }
  return best;
}

/** A set is not worth showing if it adds to another, or changes more of the runtime and still is no shorter. */
function isBetter(found: readonly Fix[], other: readonly Fix[]): boolean {
  if (isWithin(found, other)) return true;
  const [ours, theirs] = [found, other].map((changes) => changes.filter(({ step }) => step === undefined));
  const isMixed = theirs.length < other.length;
  return isMixed && ours.length < theirs.length && isWithin(ours, theirs) && found.length <= other.length;
}

/** Whether `larger` makes every kind of change that `smaller` does, to the same steps. */
function isWithin(smaller: readonly Fix[], larger: readonly Fix[]): boolean {
  return smaller.every(({ kind, step }) => larger.some((other) => other.kind === kind && other.step === step));
}
