// Middleware for LangChain's `createAgent`, which makes each call of some tools an effect.
import { unknownChoice } from "../../base/errors.ts";
import { checkOptions, refuseStray } from "../../base/options.ts";
import type { EffectOptions } from "../effect-options.ts";
import { badUsage, type GuardError, unsupported } from "../errors.ts";
import { signatureOf } from "../usage.ts";
import { attemptOf } from "./attempt.ts";
import { contentOf } from "./content.ts";
import { effectIn, runningConfig } from "./effect.ts";
import { GraphCommand, isCommand } from "./internals.ts";
import { type Config, LENT_SAVER, type Saver, type ToolCall } from "./types.ts";

export interface GuardToolsOptions extends Pick<EffectOptions, "idempotentFor" | "didNotHappen"> {
  /**
   * Gives a call's business key, such as its order's id, as a string or a number. A model that calls the tool again gets
   * the first result, or with other arguments is told what the first were.
   */
  once?(args: Record<string, unknown>, tool: string): unknown;
}

/** What `createAgent` takes as middleware. */
export interface ToolsMiddleware {
  readonly name: string;
  wrapToolCall<Request, Result>(request: Request, handler: (request: Request) => Result): Result;
}

interface Tool {
  readonly name: string;
  invoke(call: ToolCall, config: Config): Promise<unknown>;
}

interface Request {
  readonly toolCall: ToolCall;
  readonly tool?: Tool;
}

/** What is recorded for a tool that has `once`. */
interface FirstCall {
  readonly rmc_arguments: string;
  readonly result: unknown;
}

const NAMED = Symbol.for("rmc.guard.tools");

export const isGuardTools = (middleware: object): boolean => NAMED in middleware;

/** The tools that middleware from `guardTools` knows by name alone, and that may therefore be misspelt. */
export const namedBy = (middleware: object): readonly string[] => Reflect.get(middleware, NAMED) ?? [];

/** The error for the first of `names` that is no tool's. */
export function misspelling(names: readonly string[], known: readonly string[]): GuardError | undefined {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return undefined;
  const { message } = unknownChoice("tool", unknown, known, { owner: "guardTools" });
  const advice = "For a tool that middleware adds at run time, pass { name } in place of its name.";
  return badUsage(`${message}\n${advice}`);
}

/**
 * Makes each call of these tools an effect, with its arguments as `input`. A tool gets its key from `effectKey()`.
 * If a tool throws, its outcome is in doubt and the thread stops: the model is never invited to try again.
 */
export function guardTools(
  tools: readonly (string | { name: string })[],
  options: GuardToolsOptions = {},
  ...stray: never[]
): ToolsMiddleware {
  const signature = signatureOf("guardTools");
  refuseStray(stray, signature);
  checkOptions(options, { ...signature, known: ["once", "idempotentFor", "didNotHappen"] });
  const names = Array.isArray(tools) ? tools.map((tool) => (typeof tool === "string" ? tool : tool?.name)) : [];
  if (names.length === 0 || !names.every((name) => typeof name === "string"))
    throw badUsage('guardTools needs a list of tools or their names, such as ["pay", "refund"].');
  if (options.once !== undefined && typeof options.once !== "function")
    throw badUsage("once, for guardTools, must be a function of a tool's arguments.");

  const middleware = {
    name: `guardTools(${names})`,
    [Symbol.for("AgentMiddleware")]: true,
    [NAMED]: tools.filter((tool) => typeof tool === "string"),
    // It wraps the tool and not the handler, so that approvals, edits and retries happen outside the effect, in
    // whatever order the middleware is listed.
    wrapToolCall(request: Request, handler: (request: Request) => unknown): unknown {
      const { tool, toolCall } = request;
      checkNames(namedBy(middleware));
      if (!names.includes(tool?.name ?? toolCall.name)) return handler(request);
      if (tool) return handler({ ...request, tool: guardTool(tool, options) });
      // Later middleware may supply a tool that the agent was not made with, and it would run unguarded.
      throw unsupported(`List guardTools after the middleware that supplies the tool "${toolCall.name}".`);
    },
  };
  return middleware as ToolsMiddleware;
}

/** `guardGraph` checks its own agent at set-up, but never sees one that runs as a node or a tool. */
function checkNames(names: readonly string[]): void {
  const attempt = attemptOf(runningConfig());
  const known = attempt?.setup.tools?.map(({ name }) => name);
  const error = known && misspelling(names, known);
  if (error) throw attempt?.refuse(error);
}

function guardTool(tool: Tool, { once, didNotHappen, ...options }: GuardToolsOptions): Tool {
  const invoke = async (call: ToolCall, config: Config): Promise<unknown> => {
    const { serde } = (config.configurable?.[LENT_SAVER] ?? {}) as Saver;
    const key = once?.(call.args, tool.name) as EffectOptions["once"];
    const fire = async (): Promise<unknown> => {
      // On an abort, LangChain stops waiting for a tool and lets it run on. The guard must see it end.
      const output = await tool.invoke(call, { ...config, signal: new AbortController().signal });
      const [, data] = await serde.dumpsTyped(
        isCommand(output) ? { ...output, lc_direct_tool_output: undefined } : (output ?? null),
      );
      const result: unknown = JSON.parse(Buffer.from(data).toString());
      return once ? ({ rmc_arguments: contentOf(call.args), result } satisfies FirstCall) : result;
    };
    // Arguments that fail the tool's own schema never reach its function.
    const isMalformed = (error: unknown): boolean =>
      (error as { output?: unknown })?.output === JSON.stringify(call.args);
    const recorded = await effectIn({ id: call.id ?? "", run: call }, tool.name, fire, {
      ...options,
      // A model may put a repeat in other words. That is no divergence, which would stop the thread for good.
      ...(once ? { once: key } : { input: call.args }),
      didNotHappen: (error) => isMalformed(error) || didNotHappen?.(error) === true,
    });
    // A result that an operator gave comes alone.
    const first = recorded as Partial<FirstCall> | null;
    const args = once && first?.rmc_arguments;
    if (args !== undefined && args !== contentOf(call.args))
      return `Nothing was done: ${tool.name} runs once for ${JSON.stringify(key)}, and has run with ${args}.`;
    const result = args === undefined ? recorded : first?.result;
    const output = await serde.loadsTyped("json", Buffer.from(JSON.stringify(result ?? null)));
    return addressed(output, call);
  };
  return new Proxy(tool, { get: (target, key) => (key === "invoke" ? invoke : Reflect.get(target, key)) });
}

/** With `once`, the recorded message may be the reply to an earlier call. */
function addressed(output: unknown, { id }: ToolCall): unknown {
  const readdress = (message: unknown): void => {
    const reply = message as { tool_call_id?: string; id?: string; lc_kwargs?: object } | null;
    if (typeof reply?.tool_call_id !== "string" || reply.tool_call_id === id) return;
    for (const fields of [reply, reply.lc_kwargs ?? {}]) Object.assign(fields, { tool_call_id: id, id: undefined });
  };
  if ((output as GraphCommand | null)?.lg_name !== "Command") {
    readdress(output);
    return output;
  }
  const command = new GraphCommand(output as object);
  for (const [field, value] of command._updateAsTuples()) if (field === "messages") [value].flat().forEach(readdress);
  return command;
}
