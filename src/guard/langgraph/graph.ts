import { refuseStray } from "../../base/options.ts";
import { badUsage, GuardError, unsupported } from "../errors.ts";
import { reportRefusal } from "../events.ts";
import { signatureOf } from "../usage.ts";
import { guardAgent, isAgent } from "./agent.ts";
import { attemptOf } from "./attempt.ts";
import { runCall } from "./call.ts";
import { type Apply, planEdit, type Supersteps } from "./edit.ts";
import { type Guarded, guardedOf } from "./guarded.ts";
import type { CompiledGraph } from "./internals.ts";
import { checkCallOptions } from "./options.ts";
import { relay } from "./relay.ts";
import { edit } from "./saver.ts";
import { sessionOf, type ThreadCall } from "./session.ts";
import { fieldsOf } from "./state.ts";
import { pregelOf, watched, watchSubgraphs } from "./subgraphs.ts";
import { type Config, IS_NESTED, LENT_SAVER, SENT } from "./types.ts";
import { checkLangGraph } from "./versions.ts";

const IS_GUARDED = Symbol.for("rmc.guard.graph");

/** A compiled graph, an entrypoint, or an agent from `createAgent`. */
export type Guardable = { lg_is_pregel: boolean } | { readonly graph: { lg_is_pregel: boolean } };

/**
 * A copy of a compiled graph, an entrypoint or an agent, whose every run and `updateState` first claims its thread.
 * Its checkpointer must come from `guardSaver`.
 */
export function guardGraph<G extends Guardable>(compiled: G, ...stray: never[]): G {
  refuseStray(stray, signatureOf("guardGraph"));
  if (isAgent(compiled)) {
    if (IS_GUARDED in compiled.graph) return compiled;
    return guardAgent(compiled, (graph) => guardedClassOf(graph).prototype) as unknown as G;
  }
  const graph = compiled as unknown as CompiledGraph;
  if (graph?.lg_is_pregel !== true || typeof graph._streamIterator !== "function") {
    throw badUsage("guardGraph needs a compiled LangGraph.js graph, an entrypoint, or an agent from createAgent.");
  }
  return IS_GUARDED in graph
    ? compiled
    : (new (guardedClassOf(graph))({ ...(graph as CompiledGraph) }) as unknown as G);
}

/** A subclass, because `withConfig` and the like make their copies through `this.constructor`. */
function guardedClassOf(graph: CompiledGraph): new (fields: object) => CompiledGraph {
  const pregel = pregelOf(graph);
  checkLangGraph(pregel);
  if (guardOf(graph).settings.validate && fieldsOf(graph).length === 0) {
    throw unsupported("validate checks a graph's state, and this one has none in its checkpoints.");
  }
  watchSubgraphs(pregel);

  class GuardedGraph extends (graph.constructor as new (fields: object) => CompiledGraph) {
    override _streamIterator(input: unknown, options: Config = {}): AsyncIterableIterator<unknown> {
      const configurable = { ...this.config?.configurable, ...options.configurable };
      if (isWithinCall({ configurable })) {
        checkSameCall(options);
        return super._streamIterator(input, options);
      }
      const config = { ...this.config, ...definedIn(options), configurable };
      return relay((emit) =>
        onThread(this, config, () => {
          checkCallOptions(config);
          return runCall(guardOf(this), this, input, config, async (session, admitted, restored) => {
            const { context, interruptBefore, interruptAfter } = restored;
            const changed = { ...options, context, interruptBefore, interruptAfter, ...under(session, restored) };
            for await (const chunk of super._streamIterator.call(watched(this, session, null), admitted, changed))
              emit(chunk);
          });
        }),
      );
    }

    override async bulkUpdateState(config: Config, supersteps: Supersteps): Promise<Config> {
      if (sessionOf(config.configurable?.[LENT_SAVER])) return super.bulkUpdateState(config, supersteps);
      const merged = { configurable: { ...this.config?.configurable, ...config.configurable } };
      // Lent through the config, the saver would stop LangGraph from routing the update to a subgraph.
      const apply: Apply = (checkpointer, steps) =>
        super.bulkUpdateState.call(Object.create(this, { checkpointer: { value: checkpointer } }), config, steps);
      return onThread(this, merged, () =>
        edit(guardOf(this), { graph: this, supersteps }, merged, "finished", async (session) =>
          apply(session.saver, await planEdit(this, session, config, supersteps, apply)),
        ),
      );
    }
  }
  Object.defineProperty(GuardedGraph.prototype, IS_GUARDED, { value: true });
  return Object.defineProperty(GuardedGraph, "name", { value: graph.constructor.name });
}

const definedIn = (config: Config): Config =>
  Object.fromEntries(Object.entries(config).filter(([, value]) => value !== undefined));

/** Makes a call on a thread, and tells `onEvent` if it is refused. */
async function onThread<T>(graph: CompiledGraph, config: Config, call: () => Promise<T>): Promise<T> {
  try {
    const lent = config.configurable?.[LENT_SAVER];
    if (lent !== undefined && !sessionOf(lent))
      throw new GuardError("unguarded", `configurable.${LENT_SAVER} would replace the guarded checkpointer.`);
    return await call();
  } catch (error) {
    reportRefusal(guardOf(graph).settings, String(config.configurable?.thread_id), error);
    throw error;
  }
}

function guardOf(graph: CompiledGraph): Guarded {
  const guarded = guardedOf(graph.checkpointer);
  if (guarded) return guarded;
  throw new GuardError("unguarded", "Give the graph or agent { checkpointer: guardSaver(saver, { store }) }.");
}

/** Whether the graph is running as a subgraph, under a claim that the outermost graph holds. */
function isWithinCall(config: Config): boolean {
  if (config.configurable?.[IS_NESTED] === undefined) return false;
  if (sessionOf(config.configurable[LENT_SAVER])) return true;
  throw new GuardError("unguarded", "A guarded graph was run inside one that is not. Guard the outermost graph.");
}

/** A subgraph has no claim of its own, so an address of its own would be ignored, and with it `once` and duplicates. */
function checkSameCall(config: Config): void {
  const caller = attemptOf(config);
  const outer = caller?.setup.task.config.configurable;
  const own = ["thread_id", "input_id"].find((key) => (config.configurable?.[key] ?? outer?.[key]) !== outer?.[key]);
  if (!caller || own === undefined) return;
  const message =
    `A guarded graph was called within another with its own ${own}, but LangGraph would run it as a part of the ` +
    `outer thread. Leave ${own} out, or make it a call of its own: AsyncLocalStorageProviderSingleton.runWithConfig({}, ` +
    '() => graph.invoke(input, config)), from "@langchain/core/singletons".';
  throw caller.refuse(unsupported(message));
}

/** What changes in a call's config. The claim has settled where the call starts, so it names no checkpoint. */
function under(session: ThreadCall, config: Config): Config {
  // Under "async", the next step could change the state in place after it was validated and before it was stored.
  const isAsync = (config.durability === "async" || config.checkpointDuring) && !session.claim.settings.validate;
  const durability = isAsync ? "async" : "sync";
  const address = { checkpoint_id: undefined, checkpoint_map: undefined, fork_id: undefined, [SENT]: undefined };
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
