// A workflow's report for people: each finding with its story and its fix, then the steps, then the verdict's bounds.
import { assignments, counted, printable, type Style } from "../../base/text.ts";
import { paragraphs, renderColumns, wrap } from "../../formats/text/layout.ts";
import { markOf, renderConclusion } from "../../formats/text/report.ts";
import { renderWarnings, withWarnings } from "../../formats/text/warnings.ts";
import type { Params } from "../../model/family.ts";
import type { Trace } from "../../model/trace.ts";
import type { PropertyReport } from "../../results/reports.ts";
import type { Line } from "./dialect.ts";
import { dialectOf } from "./dialects.ts";
import { type Finding, storyFor } from "./findings.ts";
import { listed } from "./names.ts";
import type { Fix, WorkflowReport } from "./report.ts";
import { renderSteps } from "./text-steps.ts";

export interface WorkflowTextOptions {
  readonly style: Style;
  readonly columns: number;
  /** The command that checks the same workflow, with more flags. */
  readonly command: (more: { property?: string; set?: string[]; suggest?: true }) => string;
}

/** Past this many findings, the rest are given without their stories. So is a repeat that is likely to be harmless. */
const MOST_TOLD = 4;
const MOST_SUGGESTED = 5;
/** A longer story keeps only this many lines at each end. */
const STORY_ENDS = 15;

export function renderWorkflowReport(report: WorkflowReport, options: WorkflowTextOptions): string {
  const { style } = options;
  const title = printable(report.model) + (report.faults.length > 0 ? ` with ${report.faults.join(", ")}` : "");
  return paragraphs(
    style.bold(title),
    ...report.findings.map((finding, index) =>
      renderFinding(report, finding, index < MOST_TOLD && finding.doubt !== "overwrite", options),
    ),
    ...renderSuggestions(report, options),
    renderHold(report, style),
    renderSteps(report, style),
    renderWarnings(report.warnings, style),
    renderDoubts(report, style),
    renderSummary(report, options),
  );
}

/** One line for each reason why the workflow cannot pass. */
export function renderDoubts({ doubts }: WorkflowReport, style: Style): string {
  return doubts.map((doubt) => `${markOf("inconclusive", style)} ${printable(doubt)}`).join("\n");
}

function renderFinding(
  report: WorkflowReport,
  finding: Finding,
  isTold: boolean,
  options: WorkflowTextOptions,
): string {
  const { style, columns, command } = options;
  const [first, ...others] = finding.properties;
  const property = report.properties.find(({ id }) => id === first) as PropertyReport;
  const trace = property.trace as Trace;
  const length = style.dim(`(${counted(trace.steps.length, "action")})`);
  const labelled = (label: string, text: string): string => hanging(text, `  ${style.bold(label)}  `, 8, columns);
  return paragraphs(
    `${markOf("violated", style)} ${style.bold(printable(first))}  ${printable(property.explanation ?? "")} ${length}`,
    isTold && renderStory(storyFor(report.workflow, property), trace, style),
    [
      labelled("Why ", finding.why),
      others.length > 0 && labelled("Also", `${listed(finding.steps.slice(1))}, for the same reason.`),
      labelled("Fix ", finding.advice),
      !isTold && style.dim(`  To see how: ${command({ property: first })}`),
    ],
  );
}

/** Wraps a sentence after a lead that is `indent` columns wide. */
function hanging(text: string, lead: string, indent: number, columns: number): string {
  return lead + wrap(printable(text).split(" "), columns - indent, " ").join(`\n${" ".repeat(indent)}`);
}

function renderHold({ steps, workflow }: WorkflowReport, style: Style): string {
  const held = steps.filter((step) => step.hold);
  const { id, hold } = held.at(0) ?? {};
  if (!id || !hold) return "";
  const headline = `${style.yellow("!")} ${printable(listed(held.map((step) => step.id)))} may be held for an operator, as here:`;
  return `${headline}\n\n${renderStory(dialectOf(workflow).story(workflow, hold, [id]), hold, style)}`;
}

/** One lane for each worker: ● where it acts, ✗ where it fails, │ while it is awake. */
function renderStory(story: readonly Line[], { loop, steps }: Trace, style: Style): string {
  const marks = { acts: style.cyan("●"), fails: style.yellow("✗"), awake: style.dim("│"), asleep: style.dim("·") };
  const rows = story.map((line) => [
    style.dim(line.from === line.to ? `${line.from}` : `${line.from}-${line.to}`),
    ...line.lanes.map((lane) => marks[lane]),
    line === story.at(-1) ? style.bold(printable(line.text)) : printable(line.text),
  ]);
  const lanes = story.at(0)?.lanes.map((_, index) => style.dim(`w${index + 1}`)) ?? [];
  const skipped = rows.length - 2 * STORY_ENDS;
  if (skipped > 1)
    rows.splice(STORY_ENDS, skipped, ["…", ...lanes.map(() => ""), style.dim(`${skipped} more lines; --json has all`)]);
  const table = renderColumns([...(lanes.length > 0 ? [["", ...lanes, ""]] : []), ...rows]);
  if (loop === undefined) return table;
  return `${table}\n  ${style.yellow(loop === steps.length ? "■ the run stays here forever" : `↺ back to ${loop + 1}, forever`)}`;
}

function renderSuggestions(report: WorkflowReport, { style, command }: WorkflowTextOptions): string[] {
  const { suggestions, suggestionsComplete, verdict, doubts } = report;
  if (suggestions === undefined || verdict !== "violated") return [];
  const blocks = suggestions.slice(0, MOST_SUGGESTED).map(({ changes, states }, index) => {
    const params: Params = Object.assign({}, ...changes.map((change) => change.params));
    const [first, ...rest] = renderChanges(changes, style);
    const proof = style.dim(`Verified in ${counted(states, "state")}: ${command({ set: assignments(params) })}`);
    return [`  ${index + 1}. ${first}`, ...[...rest, proof].map((line) => `     ${line}`)].join("\n");
  });
  const headline =
    blocks.length > 0
      ? `Any one of these ${doubts.length > 0 ? "ends every violation found" : "makes everything hold"}:`
      : "No set of the known changes was found to make everything hold.";
  const more = suggestions.length - blocks.length;
  return [
    style.bold(headline),
    ...blocks,
    more > 0 ? `  --json has ${counted(more, "larger set")} too.` : "",
    suggestionsComplete ? "" : style.yellow("Some searches were cut short, so there may be other or smaller sets."),
  ];
}

/** The same change to several steps is told once. */
function renderChanges(changes: readonly Fix[], style: Style): string[] {
  const editOf = ({ params }: Fix): string =>
    Object.entries(params)
      .map(([name, value]) => `${name.split(".").at(-1)}: ${value}`)
      .join(", ");
  const wordsOf = (change: Fix): string => `${printable(change.summary)} (${style.cyan(printable(editOf(change)))})`;
  return [...new Set(changes.map(wordsOf))].flatMap((words) => {
    const alike = changes.filter((change) => wordsOf(change) === words);
    const where = listed(alike.map(({ step }) => step ?? "runtime"));
    return [`${style.bold(printable(where))}: ${words}`, `  price: ${alike[0].price}`];
  });
}

function renderSummary(report: WorkflowReport, { style, columns, command }: WorkflowTextOptions): string {
  const { verdict, stoppedBy, collisionOdds } = report;
  const states = counted(report.states, "state");
  const stop = stoppedBy === "interrupted" ? "was interrupted" : `stopped at --${stoppedBy}`;
  return paragraphs([
    renderConclusion(verdict, conclusionOf(report), style),
    stoppedBy ? `The search ${stop} after ${states}. A complete one covers:` : `Searched all ${states}. That covers:`,
    ...report.bounds.map((bound) => hanging(bound, "  ", 4, columns)),
    collisionOdds !== undefined &&
      `Two states shared a fingerprint with a chance of ${collisionOdds.toExponential(1)}.`,
    verdict === "violated" && !report.suggestions && style.dim(`For verified fixes: ${command({ suggest: true })}`),
  ]);
}

function conclusionOf({ verdict, properties, stoppedBy, doubts, warnings, workflow }: WorkflowReport): string {
  const ids = listed(properties.filter((property) => property.verdict === verdict).map(({ id }) => id));
  const doubt = workflow.draft ? "this is a draft" : "the runtime fails a probe that the search does not cover";
  const why = stoppedBy || doubts.length === 0 ? "the search is not complete" : doubt;
  if (verdict === "violated") return withWarnings(`Violated: ${ids}.`, warnings);
  if (verdict === "inconclusive") return withWarnings(`Inconclusive: no violation so far, but ${why}.`, warnings);
  return warnings.length === 0 ? `Holds: ${ids}.` : `${withWarnings("Holds.", warnings)} Checked: ${ids || "nothing"}.`;
}
