// Brings every run of a graph within a guarded call under a watch. A node may call any graph, so there is no list of
// them to wrap. The one method that all runs go through is wrapped instead, and does nothing outside a guarded call.
import { isPlainObject } from "../../base/show.ts";
import type { TaskCall } from "../attempt.ts";
import { isWithinEffect } from "../firing.ts";
import { digestOf } from "../options.ts";
import { attemptOf, TaskAttempt } from "./attempt.ts";
import { contentOf } from "./content.ts";
import type { CompiledGraph } from "./internals.ts";
import { Watch } from "./loop.ts";
import { relay } from "./relay.ts";
import type { ThreadCall } from "./session.ts";
import { type Config, SCRATCHPAD } from "./types.ts";

const wrapped = new WeakSet<CompiledGraph>();

/** The class that has LangGraph's own `_runLoop`. */
export function pregelOf(graph: object): CompiledGraph | undefined {
  for (let type = Object.getPrototypeOf(graph); type; type = Object.getPrototypeOf(type)) {
    if (Object.hasOwn(type, "_runLoop")) return type;
  }
  return undefined;
}

export function watchSubgraphs(pregel: CompiledGraph): void {
  if (wrapped.has(pregel)) return;
  const stock = pregel._streamIterator;
  wrapped.add(pregel);
  pregel._streamIterator = function (this: CompiledGraph, input, options) {
    const caller = attemptOf(options);
    // Another copy of rmc has its own wrapper, for its own calls.
    if (!(caller instanceof TaskAttempt)) return stock.call(this, input, options);
    return runSubgraph(this, stock, caller, input, options as Config);
  };
}

/** `graph`, but for a watch on its loop. */
export function watched(graph: CompiledGraph, session: ThreadCall, call: TaskCall | null): CompiledGraph {
  const value: CompiledGraph["_runLoop"] = (params) =>
    new Watch(session, params.loop, params.runner, call).run(() => graph._runLoop(params));
  return Object.create(graph, { _runLoop: { value } });
}

/** Runs it in the namespace that the same call has always had, and to its end even if its caller stops reading. */
function runSubgraph(
  graph: CompiledGraph,
  stock: CompiledGraph["_streamIterator"],
  caller: TaskAttempt,
  input: unknown,
  options: Config,
): AsyncIterableIterator<unknown> {
  const session = caller.setup.session as ThreadCall;
  const run = async (call: TaskCall, emit: (chunk: unknown) => void): Promise<void> => {
    const scratchpad = { ...caller.scratchpad, subgraphCounter: call.note.position };
    const config = { ...options, configurable: { ...options.configurable, [SCRATCHPAD]: scratchpad } };
    // An earlier attempt's last checkpoint may be on its way.
    await session.writes.drain();
    for await (const chunk of stock.call(watched(graph, session, call), input, config)) emit(chunk);
  };
  return relay(async (emit) => {
    const name = graph.name ?? "LangGraph";
    const digest = digestOf(name, identityOf(graph, caller, input));
    const call = caller.call("subgraph", name, digest, isWithinEffect(session.claim));
    await caller.track(call, run(call, emit));
  });
}

/** What tells one call of a subgraph from another, and is the same on each replay. */
function identityOf(graph: CompiledGraph, caller: TaskAttempt, input: unknown): string | null {
  if (input === caller.input) return null;
  if (!isPlainObject(input)) return contentOf(input);
  // An agent adds its own stored state to its input, and that changes as it runs.
  if (graph.config?.metadata?.ls_integration === "langchain_create_agent") return contentOf(input.messages);
  const isStored = ([field]: [string, unknown]): boolean => graph.channels[field]?.lc_graph_name !== "UntrackedValue";
  return contentOf(Object.fromEntries(Object.entries(input).filter(isStored)));
}
