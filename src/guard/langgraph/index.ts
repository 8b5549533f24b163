export { effectKey } from "../firing.ts";
export { effect } from "./effect.ts";
export { guardGraph } from "./graph.ts";
export { type GuardSaverOptions, guardSaver } from "./saver.ts";
export { type GuardToolsOptions, guardTools, type ToolsMiddleware } from "./tools.ts";
