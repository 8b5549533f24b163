// The nodes of a process's tree of histories, and how two are compared.

import type { ModelError } from "../../model/model-error.ts";
import type { LifeHistory, Reply, Wait } from "../../model/scenario/code.ts";
import type { LifeStart } from "./life.ts";

/** What leads to a node: a life's start, or an answer to one of its parent's waits. */
export type Cause =
  | { readonly start: LifeStart; readonly parent?: undefined }
  | {
      readonly parent: HistoryNode;
      readonly position: number;
      readonly answer: Reply | number;
      readonly isFailure: boolean;
    };

export interface HistoryNode extends LifeHistory {
  readonly cause: Cause;
  readonly start: LifeStart;
  readonly clock: number;
  /** What was found after it, by `keyOf`. */
  children: Map<string, HistoryNode | ModelError> | undefined;
}

export function causeKeyOf(cause: Cause): string {
  if (!cause.parent) return Object.values(cause.start).join();
  const { position, answer, isFailure } = cause;
  return `${position} ${typeof answer === "number" ? answer : answer.id}${isFailure ? "!" : ""}`;
}

/** Equal for two nodes that wait for the same things, and have ended alike. */
export function standingOf({ waits, ending, uncaught }: LifeHistory): string {
  return `${waits.map(waitKeyOf)} ${ending?.id} ${ending?.wantsRetry} ${uncaught?.id}`;
}

export function waitKeyOf(wait: Wait): string {
  if (wait.kind === "call") return String(wait.call.id);
  if (wait.kind === "choice") return `choice of ${wait.options.length}`;
  return wait.kind === "timer" ? `at ${wait.due}` : wait.kind;
}
