import { GuardError } from "../errors.ts";
import { openCall } from "./call.ts";
import { relay } from "./relay.ts";
import { edit, type Guarded, guardedOf } from "./saver.ts";
import { type Session, sessionOf } from "./session.ts";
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

    override _streamIterator(input: unknown, options: Config = {}): AsyncIterableIterator<unknown> {
      const configurable = { ...this.config?.configurable, ...options.configurable };
      if (isWithinCall({ configurable })) return super._streamIterator(input, options);
      return relay(async (emit) => {
        const config = { ...this.config, ...options, configurable };
        checkCall(config);
        const { session, isAlone, input: admitted } = await openCall(guardOf(this), this, input, config);
        try {
          for await (const chunk of super._streamIterator(admitted, { ...options, ...under(session, config) }))
            emit(chunk);
        } catch (error) {
          const neverRan = isAlone && !session.hasBegun;
          throw await session.fail(error, isRejectedAnswer(error) ? "finished" : neverRan ? "invalid" : "failed");
        }
        await session.finish();
      });
    }

    override async bulkUpdateState(config: Config, supersteps: unknown): Promise<Config> {
      if (sessionOf(config.configurable?.[LENT_SAVER])) return super.bulkUpdateState(config, supersteps);
      const merged = { configurable: { ...this.config?.configurable, ...config.configurable } };
      checkNotLent(merged);
      // Lent through the config, the saver would stop LangGraph from routing the update to a subgraph.
      const update = (checkpointer: unknown): Promise<Config> =>
        super.bulkUpdateState.call(Object.create(this, { checkpointer: { value: checkpointer } }), config, supersteps);
      return edit(guardOf(this), { graph: this, supersteps }, merged, "finished", update);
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

/** What changes in a call's config. The claim has settled where the call starts, so it names no checkpoint. */
function under(session: Session, config: Config): Config {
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
  return changes;
}

/** An answer that fails its interrupt's `responseSchema` is never taken, and LangGraph lets the other tasks finish. */
function isRejectedAnswer(error: unknown): boolean {
  if (error instanceof AggregateError) return error.errors.every(isRejectedAnswer);
  return (error as Record<symbol, unknown> | null)?.[INVALID_RESUME] === true;
}
