// Which tool call an effect serves. LangChain keeps that from a tool's ambient config, but tells its callbacks.
import type { EffectSite } from "../effect.ts";
import type { Config } from "./types.ts";

interface Manager {
  copy(): Manager;
  addHandler(handler: object, inherit: boolean): void;
  getParentRunId?(): string | undefined;
}

/** The runs of tools within one attempt at a `ToolNode`. It is a LangChain callback handler. */
export class ToolRuns {
  readonly name = "rmc_guard";
  readonly awaitHandlers = true;
  readonly #calls = new Map<string | undefined, EffectSite["tool"]>();

  /** `callbacks`, with this among them. */
  among(callbacks: unknown): unknown {
    if (callbacks === undefined || Array.isArray(callbacks)) return [...(callbacks ?? []), this];
    const manager = (callbacks as Manager).copy();
    manager.addHandler(this, true);
    return manager;
  }

  handleToolStart(_tool: unknown, _input: unknown, run: string, ...rest: unknown[]): void {
    const id = rest[4];
    if (typeof id === "string") this.#calls.set(run, { id, run: {} });
  }

  /** The call whose tool's own function has `config`. */
  at({ callbacks }: Config): EffectSite["tool"] {
    return this.#calls.get((callbacks as Manager | undefined)?.getParentRunId?.());
  }
}
