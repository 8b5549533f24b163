import { RmcError } from "../base/errors.ts";
import type { Definition } from "../model/definition.ts";
import { stateGraph } from "../model/run/state-graph.ts";
import { type Diagram, graphDiagram, traceDiagram } from "./diagrams/diagram.ts";
import { renderDot } from "./diagrams/dot.ts";
import { fitMermaid, renderMermaid } from "./diagrams/mermaid.ts";
import { renderItf } from "./itf/write.ts";
import { rerun } from "./rerun.ts";
import type { SavedTrace } from "./trace/file.ts";

const MOST_DRAWN_STATES = 500;

type Subject = Pick<SavedTrace, "model" | "faults" | "property">;

/** A trace as `itf`, `mermaid` or `dot`. */
export function exportTrace(saved: SavedTrace, format: string, isViolation: boolean): string {
  if (format === "itf") return renderItf(saved);
  const picture = (ends?: number): Diagram => traceDiagram(titleOf(saved), saved.trace, isViolation, ends);
  return format === "mermaid" ? fitMermaid((ends) => renderMermaid(picture(ends))) : renderDot(picture());
}

/** A model's whole state graph as DOT, with a trace marked if there is one. */
export function exportGraph(
  definition: Definition,
  saved: Subject & Partial<SavedTrace>,
  stepper = definition.dynamics.stepper(),
): string {
  const graph = stateGraph(stepper, { maxStates: MOST_DRAWN_STATES });
  // A scenario's state means something only to the stepper that made it.
  const trace =
    saved.trace && definition.dynamics.isAsync ? rerun(definition, saved.trace, stepper).trace : saved.trace;
  if (graph.complete) return renderDot(graphDiagram(titleOf(saved), graph, trace));
  const problem = `The model has more than ${MOST_DRAWN_STATES} states, which is the limit for drawing its state graph.`;
  throw new RmcError("too-large", `${problem} Try smaller parameters.`);
}

function titleOf({ model, faults, property }: Subject): string {
  return [model, faults.length > 0 ? ` with ${faults.join(", ")}` : "", property ? `: ${property}` : ""].join("");
}
