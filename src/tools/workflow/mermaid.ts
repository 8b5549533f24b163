import { counted } from "../../base/text.ts";
import { diagramLine } from "../../formats/diagrams/diagram.ts";
import { fitMermaid } from "../../formats/diagrams/mermaid.ts";
import { withWarnings } from "../../formats/text/warnings.ts";
import type { PropertyReport } from "../../results/reports.ts";
import type { Line } from "./dialect.ts";
import { storyFor } from "./findings.ts";
import type { WorkflowReport } from "./report.ts";

/** A counterexample as a Mermaid sequence diagram, with a lane for each worker. */
export function renderSequence(report: WorkflowReport, property: PropertyReport | undefined): string {
  const { from, steps, runtime } = report.workflow;
  const workers = Array.from({ length: runtime.workers }, (_, index) => `W${index + 1} as worker ${index + 1}`);
  const story = property?.trace ? storyFor(report.workflow, property) : [];
  const ending = property
    ? `${property.id} is violated, ${property.explanation}`
    : `No counterexample, ${report.verdict}`;
  const lanes = [
    ...(!from && steps.some((step) => step.approval) ? ["actor A as approver"] : []),
    ...[...(from ? ["E as Step Functions"] : [...workers, "S as store"]), "R as receiver"].map(
      (lane) => `participant ${lane}`,
    ),
  ];
  const across = (text: string): string => `Note over ${from ? "E" : "W1"},R: ${escaped(text)}`;
  const arrows = story.map(arrowOf);
  return fitMermaid((ends) => {
    const skipped = arrows.length - 2 * ends;
    const shown = skipped > 0 ? arrows.toSpliced(ends, skipped, across(counted(skipped, "more event"))) : arrows;
    const verdict = across(withWarnings(ending, report.warnings).replace(/\.$/, ""));
    return ["sequenceDiagram", ...lanes, ...shown, verdict].join("\n  ");
  }, arrows.length);
}

function arrowOf({ parties: [from, to], text }: Line): string {
  const said = escaped(text.replace(/^worker \d+ /, ""));
  return to === undefined ? `Note over ${from}: ${said}` : `${from}${from === "S" ? "-->>" : "->>"}${to}: ${said}`;
}

/** Mermaid reads markup, comments and the ends of statements inside a message, so only harmless characters stay. */
function escaped(text: string): string {
  return diagramLine(text).replace(/[^\p{L}\p{N}\p{M} ,_-]/gu, (character) => `#${character.codePointAt(0)};`);
}
