import { type DeepReadonly, type Model, model, t } from "../../src/model/index.ts";
import type { Watches } from "./watch.ts";

/** Where a run is in one scope. */
export interface Thread {
  /** Nothing, before the scope has begun and after it has ended. */
  at: string | null;
  /** The Parallel or Map that it is at has begun its scopes. */
  isOpen: boolean;
  /** The error that the state has reported, until Retry or Catch takes it or it is passed on. */
  error: string | null;
}

/** What has become of the watched task's effect. */
interface Effect {
  /** It has landed, so that another landing would be a repeat. */
  sent: boolean;
  /** The next visit is meant to have a new effect. */
  renews: boolean;
  /** The receiver would not know its key again. */
  keyLost: boolean;
  /** It has landed, and has not been undone since. */
  standing: boolean;
  /** An attempt that timed out or was abandoned is still on its way. */
  late: boolean;
  /** What the last action did to it. */
  news: "landed" | "repeated" | null;
  /** That was the landing of a late attempt, which answers since it was sent cannot have stopped. */
  wasLate: boolean;
}

export interface MachineState {
  /** The task whose effect this run follows. */
  watch: string;
  /** The first is the machine's own. */
  threads: Thread[];
  effect: Effect;
  /** The last answer to each approval that the watched task lies behind. */
  answers: Record<string, "yes" | "no" | null>;
  /** The run, or a scope around the watched task, has failed or has ended in a handler. */
  unfinished: boolean;
  /** The undos that failed for good: each of the watched task's, and another task's if it was the first to. */
  failedUndos: Record<string, boolean>;
  /** The run or an item has been begun a second time. */
  reran: boolean;
}

export type RunState = DeepReadonly<MachineState>;
export type MachineModel = Model<MachineState, string>;

export function threadAt(at: string | null): Thread {
  return { at, isOpen: false, error: null };
}

export function hasFailedUndo(s: RunState): boolean {
  return Object.values(s.failedUndos).includes(true);
}

/** The schema, and an initial state for each watch. */
export function emptyMachine({ machine, all }: Watches): MachineModel {
  const id = t.optional(t.enum(...machine.nodes.map((node) => node.id)));
  const errors = new Set(["none", ...machine.nodes.flatMap((node) => node.errors)]);
  const gates = [...new Set(all.flatMap(({ required, optional }) => [...required, ...optional]))];
  const undos = [...new Set(all.flatMap((watch) => watch.undos))];
  const flags = { sent: t.bool, renews: t.bool, keyLost: t.bool, standing: t.bool, late: t.bool, wasLate: t.bool };
  return model({
    state: {
      watch: t.enum(...all.map(({ node }) => node.id)),
      threads: t.array(
        t.struct({ at: id, isOpen: t.bool, error: t.optional(t.enum(...errors)) }),
        machine.scopes.length,
      ),
      effect: t.struct({ ...flags, news: t.optional(t.enum("landed", "repeated")) }),
      answers: t.struct(Object.fromEntries(gates.map((gate) => [gate, t.optional(t.enum("yes", "no"))]))),
      unfinished: t.bool,
      failedUndos: t.struct(Object.fromEntries(undos.map((undo) => [undo, t.bool]))),
      reran: t.bool,
    },
    init: all.map(({ node }) => ({
      watch: node.id,
      threads: machine.scopes.map(({ index, definition }) => threadAt(index === 0 ? definition.StartAt : null)),
      effect: { sent: false, renews: false, keyLost: false, standing: false, late: false, news: null, wasLate: false },
      answers: Object.fromEntries(gates.map((gate) => [gate, null])),
      unfinished: false,
      failedUndos: Object.fromEntries(undos.map((undo) => [undo, false])),
      reran: false,
    })),
  }) as MachineModel;
}
