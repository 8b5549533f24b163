import { HELD, partsOfProperty } from "../../../models/workflow/property-kinds.ts";
import type { WorkflowState } from "../../../models/workflow/state.ts";
import { startsOf, type Workflow } from "../../../models/workflow/workflow.ts";
import { configure } from "../../model/configure.ts";
import type { Params } from "../../model/family.ts";
import type { Trace } from "../../model/trace.ts";
import type { Report, Verdict } from "../../results/reports.ts";
import { isAboutAction } from "../../results/warnings.ts";
import { dialectOf } from "./dialects.ts";
import { type Finding, findingsIn } from "./findings.ts";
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

type StepFixKind =
  "key" | "stable-key" | "key-life" | "transaction" | "move" | "retry-undo" | "tombstone" | "keep-early";
type RouteFixKind = "undo-own" | "undo" | "undo-next" | "stop";
type RuntimeFixKind = "answers" | "runs" | "claim" | "lease" | "hold" | "sync" | "recovery" | "standard";

export interface Fix {
  readonly kind: StepFixKind | RouteFixKind | RuntimeFixKind;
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

/** For a state machine, the states of its traces are the machine's own, and not a `WorkflowState`. */
export interface WorkflowReport extends Report<WorkflowState> {
  readonly kind: "workflow";
  /** What was checked, with its defaults and overrides. */
  readonly workflow: Workflow;
  /** The violations, folded by cause, the gravest first. */
  readonly findings: readonly Finding[];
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
export function workflowReport(
  workflow: Workflow,
  report: Report<WorkflowState>,
  profile?: Measured,
  isNarrowed = false,
): WorkflowReport {
  const doubts = [...(workflow.draft ? [DRAFT] : []), ...(profile?.doubts ?? [])];
  const doubted = (verdict: Verdict): Verdict => (verdict === "holds" && doubts.length > 0 ? "inconclusive" : verdict);
  const properties = report.properties
    .filter(({ id }) => !id.startsWith(HELD))
    .map((found) => ({ ...found, verdict: doubted(found.verdict) }));
  const byId = new Map([...report.properties, ...properties].map((property) => [property.id, property]));
  const complete = report.complete && doubts.length === 0;
  const dialect = dialectOf(workflow);
  const findings = findingsIn(workflow, properties);
  const stuck = findings.find((finding) => finding.properties.includes("LIVE"))?.steps ?? [];
  const all = (isNarrowed ? configure(dialect.family(workflow)).definition.properties : properties).map(({ id }) => id);
  const steps = workflow.steps.map((step): StepReport => {
    const own = all.filter((id) => id !== "LIVE" && partsOfProperty(id).step === step.id);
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
      ...dialect.warnings(workflow, Object.keys(profile?.settings ?? {})),
    ],
    workflow: { ...workflow, runtime: { ...workflow.runtime, starts: startsOf(workflow) } },
    findings,
    steps,
    bounds: [...dialect.bounds(workflow), ...(profile ? [profile.note] : [])],
    doubts,
  };
}
