// A workflow's report for people.
import { FOREVER } from "../../../models/workflow/duration.ts";
import { propertiesIn } from "../../../models/workflow/properties.ts";
import type { WorkflowState } from "../../../models/workflow/state.ts";
import { MISHAPS } from "../../../models/workflow/view.ts";
import type { WorkflowStep } from "../../../models/workflow/workflow.ts";
import { assignments, counted, printable, type Style } from "../../base/text.ts";
import { paragraphs, renderColumns } from "../../formats/text/layout.ts";
import { markOf, renderConclusion } from "../../formats/text/report.ts";
import { renderWarnings, withWarnings } from "../../formats/text/warnings.ts";
import type { Params } from "../../model/family.ts";
import type { Trace } from "../../model/trace.ts";
import type { PropertyReport } from "../../results/reports.ts";
import { listed } from "./bounds.ts";
import { type Fix, focusOf, type StepReport, type WorkflowReport } from "./report.ts";
import { type Line, storyOf } from "./story.ts";

export interface WorkflowTextOptions {
  readonly style: Style;
  /** The command that checks the same workflow, with more flags. */
  readonly command: (more: { property?: string; set?: string[]; suggest?: true }) => string;
}

/** Counterexamples of one workflow are much alike, so only a few are told. */
const MOST_TOLD = 3;
const MOST_SUGGESTED = 5;

export function renderWorkflowReport(report: WorkflowReport, options: WorkflowTextOptions): string {
  const { style } = options;
  const title = printable(report.model) + (report.faults.length > 0 ? ` with ${report.faults.join(", ")}` : "");
  return paragraphs(
    style.bold(title),
    renderSteps(report, style),
    ...renderCounterexamples(report, options),
    renderHold(report, style),
    ...renderSuggestions(report, options),
    renderWarnings(report.warnings, style),
    renderDoubts(report, style),
    renderSummary(report, options),
  );
}

/** One line for each reason why the workflow cannot pass. */
export function renderDoubts({ doubts }: WorkflowReport, style: Style): string {
  return doubts.map((doubt) => `${markOf("inconclusive", style)} ${printable(doubt)}`).join("\n");
}

function renderSteps({ workflow, steps, properties }: WorkflowReport, style: Style): string {
  const byId = new Map(properties.map((property) => [property.id, property]));
  const badge = (id: string): string => {
    const verdict = byId.get(id)?.verdict;
    return verdict ? `${markOf(verdict, style)} ${printable(id)}` : style.dim(`- ${printable(id)}`);
  };
  const owned = propertiesIn(workflow.steps);
  const rows = steps.map((step, index) => {
    const written = workflow.steps[index];
    const mark = step.verdict === "unchecked" ? style.dim("-") : markOf(step.verdict, style);
    return [`${mark} ${style.bold(printable(step.id))}`, style.dim(describe(written)), outcomeOf(step, owned[index])];
  });
  const live = byId.get("LIVE");
  const isHeld = steps.some((step) => step.hold);
  const ending = {
    holds: isHeld ? "every branch finishes or is held" : "every branch finishes",
    violated: printable(live?.explanation ?? ""),
    inconclusive: "not decided",
    unchecked: "not checked",
  }[live?.verdict ?? "unchecked"];
  return `${renderColumns(rows)}\n  ${badge("LIVE")}  ${ending}`;
}

function describe({ effect, key, keyTtl, approval, fires }: WorkflowStep): string {
  const life = key === "per-attempt" ? " per attempt" : keyTtl === FOREVER ? "" : ` for ${keyTtl}`;
  const kind = effect === "none" ? "no effect" : effect + life;
  if (!approval) return kind;
  return effect === "none" ? `${kind}, approval` : `${kind}, ${fires.replace("-", " ")}`;
}

function outcomeOf({ id, verdict, violates, hold }: StepReport, own: readonly string[]): string {
  const words = [
    ...(verdict === "holds" && own.length > 0 ? ["never fires twice"] : []),
    ...(verdict === "holds" && own.length > 1 ? ["only when approved"] : []),
    ...(violates.includes(`EO:${id}`) ? ["can fire twice"] : []),
    ...(violates.includes(`APPROVED:${id}`) ? ["can fire unapproved"] : []),
    ...(violates.includes("LIVE") ? ["can be left unfinished"] : []),
    ...(verdict === "inconclusive" ? ["not decided"] : verdict === "unchecked" ? ["not checked"] : []),
    ...(hold ? ["may be held for an operator"] : []),
  ];
  return words.join(", ");
}

function renderCounterexamples(report: WorkflowReport, { style, command }: WorkflowTextOptions): string[] {
  const broken = report.properties.filter(({ verdict }) => verdict === "violated");
  const told = broken.filter(({ id }, index) => index < MOST_TOLD || id === "LIVE");
  const untold = broken.filter((property) => !told.includes(property)).map(({ id }) => id);
  const stories = told.map((property) => renderCounterexample(report, property, style));
  if (untold.length === 0) return stories;
  const how = style.dim(`  To see one: ${command({ property: untold[0] })}`);
  return [...stories, `${markOf("violated", style)} Also violated: ${printable(listed(untold))}.\n${how}`];
}

function renderCounterexample(report: WorkflowReport, property: PropertyReport<WorkflowState>, style: Style): string {
  const { id, explanation = "" } = property;
  const trace = property.trace as Trace<WorkflowState>;
  const length = style.dim(`(${counted(trace.steps.length, "action")})`);
  const headline = `${markOf("violated", style)} ${style.bold(printable(id))}  ${printable(explanation)} ${length}`;
  return `${headline}\n\n${renderLanes(trace, focusOf(report, property), style)}`;
}

function renderHold({ steps }: WorkflowReport, style: Style): string {
  const held = steps.filter((step) => step.hold);
  if (held[0]?.hold === undefined) return "";
  const headline = `${style.yellow("!")} ${printable(listed(held.map(({ id }) => id)))} may be held for an operator, as here:`;
  return `${headline}\n\n${renderLanes(held[0].hold, [held[0].id], style)}`;
}

/** One lane for each worker: ● where it acts, ✗ where it fails, │ while it is awake. */
function renderLanes(trace: Trace<WorkflowState>, focus: readonly string[], style: Style): string {
  const workers = Object.keys(trace.initial.workers).map(Number);
  const markIn = ({ action, worker, state }: Line, lane: number): string => {
    if (lane === worker) return MISHAPS.includes(action) ? style.yellow("✗") : style.cyan("●");
    return ["idle", "down"].includes(state.workers[lane].next) ? style.dim("·") : style.dim("│");
  };
  const story = storyOf(trace, focus);
  const rows = story.map((line) => [
    style.dim(line.from === line.to ? `${line.from}` : `${line.from}-${line.to}`),
    ...workers.map((lane) => markIn(line, lane)),
    line === story.at(-1) ? style.bold(printable(line.text)) : printable(line.text),
  ]);
  const table = renderColumns([["", ...workers.map((lane) => style.dim(`w${lane}`)), ""], ...rows]);
  if (trace.loop === undefined) return table;
  const stays = trace.loop === trace.steps.length;
  return `${table}\n  ${style.yellow(stays ? "■ the run stays here forever" : `↺ back to ${trace.loop + 1}, forever`)}`;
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
  const summaries = [...new Set(changes.map(({ summary }) => summary))];
  return summaries.flatMap((summary) => {
    const alike = changes.filter((change) => change.summary === summary);
    const edits = Object.entries(alike[0].params).map(([name, value]) => `${name.split(".").at(-1)}: ${value}`);
    const where = listed(alike.map(({ step }) => step ?? "runtime"));
    const edit = style.cyan(edits.join(", "));
    return [`${style.bold(printable(where))}: ${summary} (${edit})`, `  price: ${alike[0].price}`];
  });
}

function renderSummary(report: WorkflowReport, { style, command }: WorkflowTextOptions): string {
  const { verdict, stoppedBy, collisionOdds } = report;
  const states = counted(report.states, "state");
  const stop = stoppedBy === "interrupted" ? "was interrupted" : `stopped at --${stoppedBy}`;
  return paragraphs([
    renderConclusion(verdict, conclusionOf(report), style),
    stoppedBy ? `The search ${stop} after ${states}. A complete one covers:` : `Searched all ${states}. That covers:`,
    ...report.bounds.map((bound) => `  ${printable(bound)}`),
    collisionOdds !== undefined &&
      `Two states shared a fingerprint with a chance of ${collisionOdds.toExponential(1)}.`,
    verdict === "violated" && !report.suggestions && style.dim(`For fixes: ${command({ suggest: true })}`),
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
