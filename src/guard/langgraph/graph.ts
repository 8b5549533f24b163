import { EventEmitter, on } from "node:events";
import { GuardError } from "../errors.ts";
import { type OpenCall, openCall } from "./call.ts";
import { edit, type Guarded, guardedOf } from "./saver.ts";
import { sessionOf } from "./session.ts";
import { fieldsOf } from "./state.ts";
import { type Config, type Graph, IS_NESTED, LENT_SAVER, namespaceOf } from "./types.ts";

const INVALID_RESUME = Symbol.for("langgraph.invalid_resume");
const IS_GUARDED = Symbol.for("rmc.guard.graph");

/**
 * A copy of a compiled graph or entrypoint whose every run and `updateState` first claims its thread. Its
 * checkpointer must come from `guardSaver`.
 */
export function guardGraph<G extends { lg_is_pregel: boolean }>(compiled: G): G {
  const graph = compiled as unknown as Graph;
  if (graph?.lg_is_pregel !== true || typeof graph._streamIterator !== "function") {
    throw new GuardError("bad-usage", "guardGraph needs a compiled LangGraph.js graph, or an entrypoint.");
  }
  if (IS_GUARDED in graph) return compiled;
  if (guardOf(graph).settings.validate && fieldsOf(graph).length === 0) {
    throw new GuardError("unsupported", "validate checks a graph's state, and this one has none in its checkpoints.");
  }

  // A subclass, because `withConfig` and the like make their copies through `this.constructor`.
  class GuardedGraph extends (graph.constructor as new (fields: object) => Graph) {
    readonly [IS_GUARDED] = true;

    override async *_streamIterator(input: unknown, options: Config = {}): AsyncGenerator<unknown> {
      const config = {
        ...this.config,
        ...options,
        configurable: { ...this.config?.configurable, ...options.configurable },
      };
      if (isWithinCall(config)) return yield* super._streamIterator(input, options);
      checkCall(config);
      const call = await openCall(guardOf(this), this, input, config);
      yield* run(call, config, (changes) => super._streamIterator(call.input, { ...options, ...changes }));
    }

    override async bulkUpdateState(config: Config, supersteps: unknown): Promise<Config> {
      if (sessionOf(config.configurable?.[LENT_SAVER])) return super.bulkUpdateState(config, supersteps);
      const merged = { configurable: { ...this.config?.configurable, ...config.configurable } };
      checkNotLent(merged);
      // Lent through the config, the saver would stop LangGraph from routing the update to a subgraph.
      const update = (checkpointer: unknown): Promise<Config> =>
        super.bulkUpdateState.call(Object.create(this, { checkpointer: { value: checkpointer } }), config, supersteps);
      return edit(guardOf(this), this, merged, "finished", update);
    }
  }
  Object.defineProperty(GuardedGraph, "name", { value: graph.constructor.name });
  return new GuardedGraph({ ...graph }) as unknown as G;
}

function guardOf(graph: Graph): Guarded {
  const guarded = guardedOf(graph.checkpointer);
  if (guarded) return guarded;
  throw new GuardError("unguarded", "Compile the graph with { checkpointer: guardSaver(saver, { store }) }.");
}

/** Whether the graph is running as a subgraph, under a claim that the outermost graph holds. */
function isWithinCall(config: Config): boolean {
  if (config.configurable?.[IS_NESTED] === undefined) return false;
  if (sessionOf(config.configurable[LENT_SAVER])) return true;
  throw new GuardError("unguarded", "A guarded graph was run inside one that is not. Guard the outermost graph.");
}

function checkNotLent(config: Config): void {
  const lent = config.configurable?.[LENT_SAVER];
  if (lent === undefined || sessionOf(lent)) return;
  throw new GuardError("unguarded", `configurable.${LENT_SAVER} would replace the guarded checkpointer.`);
}

function checkCall(config: Config): void {
  checkNotLent(config);
  if (config.durability === "exit" || config.checkpointDuring === false) {
    throw new GuardError("unsupported", 'With durability "exit", a crash loses the whole call. Use "sync" or "async".');
  }
  const namespaces = [namespaceOf(config), ...Object.keys(config.configurable?.checkpoint_map ?? {})];
  if (namespaces.some((namespace) => namespace !== "")) {
    throw new GuardError("unsupported", "A run cannot start at a subgraph's checkpoint. Name the thread alone.");
  }
}

/**
 * Runs LangGraph's loop to its end and releases the claim, whether or not anyone reads on: after an abort, LangChain
 * drops a generator without closing it, so a `finally` around a `yield` would hold the claim for ever.
 */
async function* run(
  { session, isAlone }: OpenCall,
  config: Config,
  start: (changes: Config) => AsyncGenerator<unknown>,
): AsyncGenerator<unknown> {
  // Under "async", the next step could change the state in place after it was validated and before it was stored.
  const isAsync = (config.durability === "async" || config.checkpointDuring) && !session.claim.settings.validate;
  const durability = isAsync ? "async" : "sync";
  const address = { checkpoint_id: undefined, checkpoint_map: undefined, fork_id: undefined };
  const changes: Config = {
    durability,
    checkpointDuring: undefined,
    configurable: { ...config.configurable, ...address, [LENT_SAVER]: session.saver },
  };
  if (isAsync) {
    // Nothing else would stop the steps that follow a refused write.
    const stop = new AbortController();
    session.writes.onFailure = () => stop.abort();
    changes.signal = config.signal ? AbortSignal.any([config.signal, stop.signal]) : stop.signal;
  }

  const events = new EventEmitter();
  const chunks = on(events, "chunk", { close: ["end"] });
  const pump = async (): Promise<void> => {
    try {
      for await (const chunk of start(changes)) events.emit("chunk", chunk);
    } catch (error) {
      const neverRan = isAlone && !session.hasBegun;
      throw await session.fail(error, isRejectedAnswer(error) ? "finished" : neverRan ? "invalid" : "failed");
    }
    await session.finish();
  };
  const ended = pump().finally(() => events.emit("end"));
  ended.catch(() => {});
  try {
    for await (const [chunk] of chunks) yield chunk;
  } finally {
    await ended;
  }
}

/** An answer that fails its interrupt's `responseSchema` is never taken, and LangGraph lets the other tasks finish. */
function isRejectedAnswer(error: unknown): boolean {
  if (error instanceof AggregateError) return error.errors.every(isRejectedAnswer);
  return (error as Record<symbol, unknown> | null)?.[INVALID_RESUME] === true;
}
