export { effect } from "./effect.ts";
export { guardGraph } from "./graph.ts";
export { guardSaver } from "./saver.ts";
