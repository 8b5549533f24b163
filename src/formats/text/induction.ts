import { assignments, counted, printable, type Style } from "../../base/text.ts";
import type { InductionReport, Obligation, ProofReport } from "../../results/reports.ts";
import { paragraphs } from "./layout.ts";
import { markOf, renderConclusion, renderSubject } from "./report.ts";
import { renderTrace } from "./trace.ts";
import { renderWarnings, withWarnings } from "./warnings.ts";

interface Layout {
  readonly style: Style;
  readonly columns: number;
}

const CLAIMS = {
  initial: "The invariant holds at first",
  preserved: "It survives every action, from every state that satisfies it",
  sufficient: "It implies PC, EO, FD, CV, CO and RD",
};

const PROOF_CONCLUSIONS = {
  holds: "Proved inductive for every number of steps, answers, crashes and resumes.",
  violated: "Not inductive.",
  inconclusive: "Inconclusive: nothing is proved.",
};

const PROOF_STOPS = {
  "max-time": "The solver stopped at the time limit. Raise --max-time to give it longer.",
  interrupted: "The solver was interrupted.",
};

export function renderInduction(report: InductionReport, layout: Layout): string {
  const { style } = layout;
  const { verdict, warnings } = report;
  const conclusion = withWarnings(verdict === "holds" ? "Inductive within these bounds." : "Not inductive.", warnings);
  const obligations = report.obligations.map((obligation) => renderObligation(obligation, layout));
  return paragraphs(renderSubject(report, style), obligations, renderWarnings(warnings, style), [
    renderConclusion(verdict, conclusion, style),
    `Checked ${counted(report.states, "state")} that satisfy the invariant, and ${counted(report.transitions, "step")} from them.`,
    "This check is bounded: it covers these parameters only, and is not a proof for all sizes.",
  ]);
}

export function renderProof(report: ProofReport, layout: Layout): string {
  const { style } = layout;
  const { verdict, stoppedBy } = report;
  return paragraphs(
    [renderSubject(report, style), style.dim("all parameters")],
    report.obligations.map((obligation) => renderObligation(obligation, layout)),
    [renderConclusion(verdict, PROOF_CONCLUSIONS[verdict], style), stoppedBy && PROOF_STOPS[stoppedBy]],
  );
}

function renderObligation({ id, verdict, reason, params, broken, trace }: Obligation, layout: Layout): string {
  const { style, columns } = layout;
  const claim = `${markOf(verdict, style)} ${CLAIMS[id]}`;
  if (trace === undefined) return reason === undefined ? claim : `${claim}\n  ${printable(reason)}`;
  return paragraphs(
    claim,
    params && `  With ${assignments(params).join(" ")}:`,
    renderTrace(trace, style, columns, { showStart: true }),
    `  Now this is false: ${broken}.\n  The start satisfies the invariant, though a run need not reach it.\n`,
  );
}
