import type { WorkflowState } from "../../../models/workflow/state.ts";
import { counted } from "../../base/text.ts";
import { diagramLine } from "../../formats/diagrams/diagram.ts";
import { fitMermaid } from "../../formats/diagrams/mermaid.ts";
import { withWarnings } from "../../formats/text/warnings.ts";
import type { PropertyReport } from "../../results/reports.ts";
import { focusOf, type WorkflowReport } from "./report.ts";
import { type Line, storyOf } from "./story.ts";

const OFF_STAGE = ["crash", "freeze", "seem-dead", "recover", "rest", "run", "start-again", "take-over"];

/** A counterexample as a Mermaid sequence diagram, with a lane for each worker. */
export function renderSequence(report: WorkflowReport, property: PropertyReport<WorkflowState> | undefined): string {
  const { steps, runtime } = report.workflow;
  const workers = Array.from({ length: runtime.workers }, (_, index) => `W${index + 1} as worker ${index + 1}`);
  const story = property?.trace ? storyOf(property.trace, focusOf(report, property)) : [];
  const ending = property
    ? `${property.id} is violated, ${property.explanation}`
    : `No counterexample, ${report.verdict}`;
  const lanes = [
    ...(steps.some((step) => step.approval) ? ["actor A as approver"] : []),
    ...[...workers, "S as store", "R as receiver"].map((lane) => `participant ${lane}`),
  ];
  const across = (text: string): string => `Note over W1,R: ${escaped(text)}`;
  const arrows = story.map(arrowOf);
  return fitMermaid((ends) => {
    const skipped = arrows.length - 2 * ends;
    const shown = skipped > 0 ? arrows.toSpliced(ends, skipped, across(counted(skipped, "more event"))) : arrows;
    const verdict = across(withWarnings(ending, report.warnings).replace(/\.$/, ""));
    return ["sequenceDiagram", ...lanes, ...shown, verdict].join("\n  ");
  }, arrows.length);
}

function arrowOf({ action, worker, text }: Line): string {
  const lane = `W${worker}`;
  const said = escaped(text.replace(/^worker \d+ /, ""));
  if (worker === undefined) return `Note over S: ${said}`;
  if (OFF_STAGE.includes(action)) return `Note over ${lane}: ${said}`;
  if (["answer", "redeliver", "misdeliver"].includes(action)) return `A->>${lane}: ${said}`;
  if (action === "read") return `S-->>${lane}: ${said}`;
  return `${lane}->>${action === "fire" ? "R" : "S"}: ${said}`;
}

/** Mermaid reads markup, comments and the ends of statements inside a message, so only harmless characters stay. */
function escaped(text: string): string {
  return diagramLine(text).replace(/[^\p{L}\p{N}\p{M} ,_-]/gu, (character) => `#${character.codePointAt(0)};`);
}
