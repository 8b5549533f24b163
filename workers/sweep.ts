export { runTask as default } from "../src/sweep/task.ts";
