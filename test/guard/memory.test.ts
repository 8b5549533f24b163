import { memoryStore } from "../../src/guard/index.ts";
import { rowsSuite } from "./rows.ts";

const store = memoryStore();

rowsSuite("memory", async () => store);
