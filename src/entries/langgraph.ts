export { effectKey } from "../guard/firing.ts";
export { effect } from "../guard/langgraph/effect.ts";
export { guardGraph } from "../guard/langgraph/graph.ts";
export { type GuardSaverOptions, guardSaver } from "../guard/langgraph/saver.ts";
export { type GuardToolsOptions, guardTools, type ToolsMiddleware } from "../guard/langgraph/tools.ts";
