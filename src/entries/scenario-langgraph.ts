export { type GraphState, graphScenario } from "../tools/langgraph/scenario.ts";
export type { Fire, GraphParts, GraphScenarioSpec } from "../tools/langgraph/spec.ts";
