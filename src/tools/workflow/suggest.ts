// Finds the smallest sets of changes under which everything holds.
//
// Whether a step's effect repeats depends on the runtime and on that step's own fields. So only the runtime's changes
// are tried in every combination. Under each, all the steps that still fail try their own changes side by side, one
// each in a search. A set is suggested only after a complete search of exactly that set.
import { hasSpareAnswers, type Workflow, type WorkflowStep } from "../../../models/workflow/workflow.ts";
import type { Report } from "../../results/reports.ts";
import { ADDRESS_ANSWERS, keyChanges, moveChanges, runtimeChangeSets } from "./changes.ts";
import { withOverrides } from "./overrides.ts";
import type { Fix, Suggestion, WorkflowReport } from "./report.ts";

/** Checks every property of a workflow. */
export type Judge = (workflow: Workflow) => Promise<Report>;

/** Checks the workflow with some changes, unless they are not worth a search. */
type Trial = (changes: readonly Fix[]) => Promise<Report | undefined>;

type Suggestions = Required<Pick<WorkflowReport, "suggestions" | "suggestionsComplete">>;

/** `known` is the report of the workflow as it stands, if every property has been checked. */
export async function suggest(workflow: Workflow, judge: Judge, known?: Report): Promise<Suggestions> {
  const reports = new Map<string, Report>(known ? [["[]", known]] : []);
  let isInterrupted = false;
  const trial = async (changes: readonly Fix[]): Promise<Report> => {
    const params = changes.map((change) => change.params);
    const key = JSON.stringify(params);
    const report = reports.get(key) ?? (await judge(withOverrides(workflow, Object.assign({}, ...params))));
    reports.set(key, report);
    isInterrupted ||= report.stoppedBy === "interrupted";
    return report;
  };

  const keysFirst = (step: WorkflowStep): Fix[] => keyChanges(workflow, step);
  const moveFirst = (step: WorkflowStep): Fix[] => [...moveChanges(step), ...keysFirst(step)];
  const found: Suggestion[] = [];
  const isBeaten = (other: readonly Fix[]): boolean => found.some(({ changes }) => isBetter(changes, other));
  // Keys are only ever added or lengthened, so a beaten set stays beaten. A move may yet give way to a key.
  const trialIfPromising: Trial = async (changes) =>
    isInterrupted || (isBeaten(changes) && changes.every(({ kind }) => kind !== "move")) ? undefined : trial(changes);
  const isMisread = workflow.runtime.answers === "bare" && hasSpareAnswers(workflow) && lacksApproval(await trial([]));
  for (const others of runtimeChangeSets(workflow)) {
    const base = isMisread ? [ADDRESS_ANSWERS, ...others] : others;
    for (const optionsOf of [moveFirst, keysFirst]) {
      const mended = await mendSteps(workflow, base, optionsOf, trialIfPromising);
      if (mended && !isBeaten(mended.changes)) found.push(mended);
    }
  }
  return {
    suggestions: found.filter(({ changes }) => changes.length > 0).sort((a, b) => a.changes.length - b.changes.length),
    suggestionsComplete: [...reports.values()].every((report) => report.complete),
  };
}

function lacksApproval({ properties }: Report): boolean {
  return properties.some(({ id, verdict }) => id.startsWith("APPROVED:") && verdict === "violated");
}

/** Moves each failing step on to its next option, until everything holds or no step's change can help. */
async function mendSteps(
  { steps }: Workflow,
  base: readonly Fix[],
  optionsOf: (step: WorkflowStep) => Fix[],
  trial: Trial,
): Promise<Suggestion | undefined> {
  const options = new Map(steps.map((step) => [`EO:${step.id}`, optionsOf(step)]));
  const chosen = new Map<string, Fix>();
  for (;;) {
    const changes = [...base, ...[...options.keys()].flatMap((id) => chosen.get(id) ?? [])];
    const report = await trial(changes);
    if (!report?.complete) return undefined;
    const { verdict, properties, states } = report;
    if (verdict === "holds") return { changes, states };
    for (const { id } of properties.filter((property) => property.verdict === "violated")) {
      const next = options.get(id)?.shift();
      if (next === undefined) return undefined;
      chosen.set(id, next);
    }
  }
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
