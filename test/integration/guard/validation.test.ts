// LangGraph's own suite for checkpointers. Each test runs on the bare saver and on the guarded one.

import { memoryStore } from "rmc/guard";
import { guardSaver } from "rmc/langgraph";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, test } from "vitest";
import { openBackend } from "../../../bench/guard/workflow.ts";
import { KINDS, packages, useDatabases } from "./support.ts";

Object.assign(globalThis, { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, test });
const suite = await import("@langchain/langgraph-checkpoint-validation");
const databases = useDatabases();

const NAMES = {
  memory: "MemorySaver",
  sqlite: "@langchain/langgraph-checkpoint-sqlite",
  postgres: "@langchain/langgraph-checkpoint-postgres",
};

async function open(kind) {
  if (kind === "memory") return { saver: new packages.langgraph.MemorySaver(), store: memoryStore(), close() {} };
  return openBackend(packages, kind === "sqlite" ? ":memory:" : await databases.create(kind));
}

describe.each(["memory", ...KINDS])("%s", (kind) => {
  describe.each(["bare", "guarded"])("%s", (wrapping) => {
    const backends = new Map();
    const initializer = {
      // The suite skips, by this name, what a saver is known not to do.
      checkpointerName: NAMES[kind],
      async createCheckpointer() {
        const backend = await open(kind);
        const saver = wrapping === "bare" ? backend.saver : guardSaver(backend.saver, { store: backend.store });
        backends.set(saver, backend);
        return saver;
      },
      destroyCheckpointer: (saver) => backends.get(saver).close(),
    };
    suite.validate(initializer);
    suite.deltaChannelHistoryTests(initializer);
  });
});
