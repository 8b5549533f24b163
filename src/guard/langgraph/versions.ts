// Finds the release of each package of LangChain's that the guard is given.
import { type GuardError, unsupported } from "../errors.ts";
import { checkRelease, type Package } from "../releases.ts";
import type { CompiledGraph } from "./internals.ts";
import type { Saver } from "./types.ts";

const SAVERS: Readonly<Record<string, Package | undefined>> = {
  PostgresSaver: "@langchain/langgraph-checkpoint-postgres",
  SqliteSaver: "@langchain/langgraph-checkpoint-sqlite",
};

const checked = new WeakSet<object>();

/** `pregel` is the prototype of LangGraph's own class. */
export function checkLangGraph(pregel: CompiledGraph | undefined): asserts pregel is CompiledGraph {
  if (pregel && checked.has(pregel)) return;
  // A bundle has no package.json. There, a release before the range is still known by what it lacks.
  const isOlder = !pregel || !("_ownCheckpointConfig" in pregel && "_resolveCheckpointer" in pregel);
  checkRelease("@langchain/langgraph", pregel && Reflect.get(pregel, "validate"), isOlder);
  checked.add(pregel as CompiledGraph);
}

export function checkLangChain(agent: object): void {
  const type = Object.getPrototypeOf(agent);
  if (checked.has(type)) return;
  checkRelease("langchain", type.withConfig);
  checked.add(type);
}

export function checkSaver(saver: Saver): void {
  for (let type = Object.getPrototypeOf(saver); type; type = Object.getPrototypeOf(type)) {
    const name =
      Object.hasOwn(type, "getTuple") && Object.hasOwn(SAVERS, type.constructor.name) && SAVERS[type.constructor.name];
    if (!name || checked.has(type)) continue;
    // Before 1.1.0, two branches of a thread could give one version to different values, and then shared the first.
    checkRelease(name, type.getTuple, "SQL_STATEMENTS" in saver && !Object.hasOwn(type, "getNextVersion"));
    checked.add(type);
  }
}

export const otherCopy = (): GuardError =>
  unsupported(
    "A subgraph was built with another copy of @langchain/langgraph than the guarded graph. Make sure that " +
      '"npm ls @langchain/langgraph" shows one version, and that both load it by import or both by require.',
  );
