import { WorkflowPlan } from "../../../models/workflow/plan.ts";
import { HELD, propertiesIn } from "../../../models/workflow/properties.ts";
import type { WorkflowState } from "../../../models/workflow/state.ts";
import { stuckSteps } from "../../../models/workflow/store.ts";
import { startsOf, type Workflow } from "../../../models/workflow/workflow.ts";
import type { Params } from "../../model/family.ts";
import { statesOf, type Trace } from "../../model/trace.ts";
import type { PropertyReport, Report, Verdict } from "../../results/reports.ts";
import { isAboutAction } from "../../results/warnings.ts";
import { boundsOf } from "./bounds.ts";
import { inertWarnings } from "./inert.ts";
import type { Measured } from "./profile.ts";

export interface StepReport {
  readonly id: string;
  /** `unchecked` if the options left out one of its properties, and the rest hold. */
  readonly verdict: Verdict | "unchecked";
  /** The ids of the properties that it breaks. `LIVE` is among them if its counterexample stops at this step. */
  readonly violates: readonly string[];
  /** A shortest run in which the step is held for an operator, if there is one. */
  readonly hold?: Trace<WorkflowState>;
}

type StepFixKind = "key" | "stable-key" | "key-life" | "move";
type RuntimeFixKind = "answers" | "runs" | "claim" | "lease" | "hold" | "sync" | "recovery";

export interface Fix {
  readonly kind: StepFixKind | RuntimeFixKind;
  readonly step?: string;
  /** The change as `params`, or as `--set` takes it. */
  readonly params: Params;
  readonly summary: string;
  readonly price: string;
}

/** Changes under which a complete search found that everything holds. */
export interface Suggestion {
  readonly changes: readonly Fix[];
  /** The size of that search. */
  readonly states: number;
}

export interface WorkflowReport extends Report<WorkflowState> {
  readonly kind: "workflow";
  /** What was checked, with its defaults and overrides. */
  readonly workflow: Workflow;
  readonly steps: readonly StepReport[];
  /** What a verdict of `holds` covers and assumes, as sentences. */
  readonly bounds: readonly string[];
  /** Why not even a complete search can give a pass, as sentences. Each makes what would hold inconclusive. */
  readonly doubts: readonly string[];
  /** If they were asked for. Fewest changes first; none if nothing is violated. */
  readonly suggestions?: readonly Suggestion[];
  /** Whether every search for a suggestion ran to its end. */
  readonly suggestionsComplete?: boolean;
}

const DRAFT =
  "A program drafted this file without running your code. Check each step against the code, then remove draft: true.";

/** The report of a workflow, from that of its model. The witnesses of holds move from the properties to the steps. */
export function workflowReport(workflow: Workflow, report: Report<WorkflowState>, profile?: Measured): WorkflowReport {
  const doubts = [...(workflow.draft ? [DRAFT] : []), ...(profile?.doubts ?? [])];
  const doubted = (verdict: Verdict): Verdict => (verdict === "holds" && doubts.length > 0 ? "inconclusive" : verdict);
  const properties = report.properties
    .filter(({ id }) => !id.startsWith(HELD))
    .map((found) => ({ ...found, verdict: doubted(found.verdict) }));
  const byId = new Map([...report.properties, ...properties].map((property) => [property.id, property]));
  const complete = report.complete && doubts.length === 0;
  const stuck = stuckIn(workflow, byId.get("LIVE"));
  const owned = propertiesIn(workflow.steps);
  const steps = workflow.steps.map((step, index): StepReport => {
    const own = owned[index];
    const verdicts = own.map((id) => byId.get(id)?.verdict ?? "unchecked");
    const violates = own.filter((id) => byId.get(id)?.verdict === "violated");
    if (stuck.includes(step.id)) violates.push("LIVE");
    const open = (["inconclusive", "unchecked"] as const).find((verdict) => verdicts.includes(verdict));
    const hold = byId.get(HELD + step.id)?.trace;
    return {
      id: step.id,
      verdict: violates.length > 0 ? "violated" : (open ?? doubted("holds")),
      violates,
      ...(hold && { hold }),
    };
  });
  const isViolated = properties.some(({ verdict }) => verdict === "violated");
  return {
    ...report,
    kind: "workflow",
    verdict: isViolated ? "violated" : complete ? "holds" : "inconclusive",
    complete,
    properties,
    // The user wrote no action, so one that never fired is no mistake of theirs.
    warnings: [
      ...report.warnings.filter((warning) => !isAboutAction(warning)),
      ...inertWarnings(workflow, Object.keys(profile?.settings ?? {})),
    ],
    workflow: { ...workflow, runtime: { ...workflow.runtime, starts: startsOf(workflow) } },
    steps,
    bounds: [...boundsOf(workflow), ...(profile ? [profile.note] : [])],
    doubts,
  };
}

/** The steps that a violated property is about. */
export function focusOf({ steps }: WorkflowReport, property: PropertyReport): string[] {
  return steps.filter(({ violates }) => violates.includes(property.id)).map(({ id }) => id);
}

/** The steps at which a counterexample of `LIVE` stops. */
function stuckIn(workflow: Workflow, live: PropertyReport<WorkflowState> | undefined): string[] {
  const last = live?.trace && statesOf(live.trace).at(-1);
  return last ? stuckSteps(new WorkflowPlan(workflow), last).map(({ id }) => id) : [];
}
