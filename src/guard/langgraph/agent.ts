// An agent from LangChain's `createAgent`, which keeps a compiled graph in a private field.

import type { CompiledGraph } from "./internals.ts";
import { isGuardTools, misspelling, namedBy } from "./tools.ts";
import { type Config, SENT } from "./types.ts";
import { checkLangChain } from "./versions.ts";

interface Middleware {
  readonly tools?: readonly { readonly name?: string }[];
  readonly wrapToolCall?: unknown;
}

type Run = (input: unknown, config?: Config, ...rest: unknown[]) => unknown;

export interface Agent extends Record<"invoke" | "stream" | "streamEvents", Run> {
  readonly graph: CompiledGraph;
  readonly options: { tools?: Middleware["tools"]; middleware?: readonly Middleware[] };
  withConfig(config: Config): Agent;
}

export function isAgent(value: unknown): value is Agent {
  const agent = value as Partial<Agent> | null | undefined;
  return (
    agent?.graph?.lg_is_pregel === true && typeof agent.withConfig === "function" && typeof agent.options === "object"
  );
}

/** `guard` gives the prototype that makes a graph a guarded one. */
export function guardAgent(agent: Agent, guard: (graph: CompiledGraph) => object): Agent {
  checkLangChain(agent);
  checkToolNames(agent);
  const adopt = (copy: Agent): Agent => {
    // A copy is compiled anew from the options, without what was assigned to the agent since.
    Object.assign(copy.graph, { checkpointer: agent.graph.checkpointer, store: agent.graph.store });
    Object.setPrototypeOf(copy.graph, guard(copy.graph));
    keepToolErrors(copy);
    for (const method of ["invoke", "stream", "streamEvents"] as const) {
      const run = copy[method].bind(copy);
      // The agent adds the thread's present state to an input, after which two deliveries would not look alike.
      copy[method] = (input, config, ...rest) =>
        run(input, { ...config, configurable: { ...config?.configurable, [SENT]: () => input } }, ...rest);
    }
    const withConfig = copy.withConfig.bind(copy);
    return Object.assign(copy, { withConfig: (config: Config) => adopt(withConfig(config)) });
  };
  return adopt(agent.withConfig({}));
}

/**
 * An agent tells its model of a tool's error, unless any middleware wraps tool calls: then it throws. Adding `guardTools`
 * alone must not change that. A doubt is no such error, for the guard stops the step whatever the tool node returns.
 */
function keepToolErrors({ graph, options: { middleware = [] } }: Agent): void {
  const wrappers = middleware.filter(({ wrapToolCall }) => wrapToolCall !== undefined);
  if (wrappers.length > 0 && wrappers.every(isGuardTools))
    Object.assign(graph.nodes.tools.bound, { handleToolErrors: true });
}

function checkToolNames({ options: { tools = [], middleware = [] } }: Agent): void {
  const known = [...tools, ...middleware.flatMap((each) => each.tools ?? [])].flatMap(({ name }) => name ?? []);
  const error = misspelling(middleware.flatMap(namedBy), known);
  if (error) throw error;
}
