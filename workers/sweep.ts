export { runTask as default } from "../src/tools/sweep/task.ts";
