// The table of a report: what each step is, and what was found of it.
import { FOREVER } from "../../../models/workflow/duration.ts";
import { partsOfProperty, type WorkflowPropertyKind } from "../../../models/workflow/property-kinds.ts";
import { undoneBy, type WorkflowStep } from "../../../models/workflow/workflow.ts";
import { printable, type Style } from "../../base/text.ts";
import { renderColumns } from "../../formats/text/layout.ts";
import { markOf } from "../../formats/text/report.ts";
import { dialectOf } from "./dialects.ts";
import { listed } from "./names.ts";
import type { StepReport, WorkflowReport } from "./report.ts";

/** Past this many steps, those that are alike share a row. */
const MOST_ROWS = 30;

const WORDS: Readonly<Record<WorkflowPropertyKind, { holds: string; violated: string }>> = {
  EO: { holds: "never fires twice", violated: "can fire twice" },
  APPROVED: { holds: "only when approved", violated: "can fire unapproved" },
  UNDONE: { holds: "undone if the run fails", violated: "can miss its undo" },
  UNDO: { holds: "gets through", violated: "can fail for good" },
  LIVE: { holds: "", violated: "can be left unfinished" },
};

export function renderSteps({ workflow, steps, properties }: WorkflowReport, style: Style): string {
  const origins = dialectOf(workflow).origins(workflow);
  const held = properties.filter(({ verdict }) => verdict === "holds").map(({ id }) => partsOfProperty(id));
  const rows = new Map<string, { ids: string[]; mark: string; cells: string[] }>();
  steps.forEach((step, index) => {
    const kinds = held.filter((property) => property.step === step.id).map(({ kind }) => kind);
    const what = [describe(workflow.steps[index]), origins.get(step.id)].filter(Boolean).join("; ");
    const cells = [style.dim(printable(what)), outcomeOf(step, kinds)];
    const key = steps.length > MOST_ROWS ? cells.join() : step.id;
    const mark = step.verdict === "unchecked" ? style.dim("-") : markOf(step.verdict, style);
    rows.set(key, { ids: [...(rows.get(key)?.ids ?? []), step.id], mark, cells });
  });
  const table = renderColumns(
    [...rows.values()].map(({ ids, mark, cells }) => [`${mark} ${style.bold(printable(listed(ids)))}`, ...cells]),
  );

  const live = properties.find(({ id }) => id === "LIVE");
  const ending = {
    holds: workflow.from
      ? "every execution ends"
      : `every branch finishes${steps.some(({ hold }) => hold) ? " or is held" : ""}`,
    violated: printable(live?.explanation ?? ""),
    inconclusive: "not decided",
    unchecked: "not checked",
  }[live?.verdict ?? "unchecked"];
  return [table, `  ${live ? `${markOf(live.verdict, style)} LIVE` : style.dim("- LIVE")}  ${ending}`]
    .filter(Boolean)
    .join("\n");
}

function describe(step: WorkflowStep): string {
  const { effect, key, keyTtl, approval, fires, retry, undoes } = step;
  const life = key !== "stable" ? ` ${key.replace("-", " ")}` : keyTtl === FOREVER ? "" : ` for ${keyTtl}`;
  return [
    effect === "none" ? "no effect" : effect + life,
    approval && (effect === "none" ? "approval" : fires.replace("-", " ")),
    retry && `retry ${retry}`,
    undoes && `undoes ${listed(undoneBy(step))}`,
  ]
    .filter(Boolean)
    .join(", ");
}

function outcomeOf({ verdict, violates, hold }: StepReport, held: readonly WorkflowPropertyKind[]): string {
  return [
    ...(verdict === "holds" ? held.map((kind) => WORDS[kind].holds) : []),
    ...violates.map((id) => WORDS[partsOfProperty(id).kind].violated),
    ...(verdict === "inconclusive" ? ["not decided"] : verdict === "unchecked" ? ["not checked"] : []),
    ...(hold ? ["may be held for an operator"] : []),
  ].join(", ");
}
