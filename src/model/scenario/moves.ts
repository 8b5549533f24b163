// Everything that one copy of a process might do next, whatever the rest of the scenario is doing.
import { counted } from "../../base/text.ts";
import type { Binding } from "../definition.ts";
import { mayCrash } from "./callers.ts";
import type { Reply, Wait } from "./code.ts";
import type { Plan } from "./plan.ts";
import { type CallWait, isMain, type LifeState, lingers, type ProcessState } from "./process.ts";
import type { WriteBehind } from "./write-behind.ts";

/**
 * A call lands and replies in one step, as `call`. Where it can matter that the reply comes later, it may also be
 * `land` and then `reply`. It may `fail` before it lands or `lose` its reply, and after a crash it may land `late`.
 * One that keeps its connection open past a crash must land late or `drop`. write-behind.ts has `early` and `flush`.
 */
export type MoveKind =
  | ("start" | "end" | "crash" | "choose" | "until" | "work" | "timer" | "timeout" | "delay")
  | ("call" | "land" | "reply" | "fail" | "lose" | "late" | "drop" | "early" | "flush");

export interface ProcessMove extends Binding {
  readonly kind: MoveKind;
  readonly life?: LifeState;
  readonly wait?: Wait;
  /** For a flush, all of its waits. */
  readonly group?: readonly CallWait[];
  /** The reply that was held for it, or the number of the option or the delay that it takes. */
  readonly answer?: Reply | number;
  /** With write-behind: whether it is a read, or a write that lands with no reply. */
  readonly role?: "read" | "unheard";
  /** Which of the plan's `failures` it spends. */
  readonly failure: number;
  /** Its place among the stepper's bindings, once it has been taken. */
  binding: number;
  /** Where it has been seen to lead, by reply and clock. */
  targets: Map<number, ProcessState> | undefined;
}

export interface Moves {
  readonly all: readonly ProcessMove[];
  /** When its first timer is due that no call in flight holds up. */
  readonly due: number;
  /** Why a search may take only its crashes and late calls. */
  readonly cut: string | undefined;
}

/** What goes before a call's name, in the name of a move. */
const CALL_WORDS = {
  call: "",
  land: "unanswered ",
  reply: "reply to ",
  fail: "failed ",
  lose: "lost reply to ",
  late: "late ",
  drop: "dropped ",
  early: "early ",
  flush: "flush of ",
};
const UNFAIR: readonly MoveKind[] = ["crash", "timeout", "delay", "fail", "lose", "early"];

export function moveOf(kind: MoveKind, action: string, args: Binding["args"], more: Partial<ProcessMove>): ProcessMove {
  const { life, wait, group, answer, role, failure = -1 } = more;
  const fair = UNFAIR.includes(kind) ? undefined : more.fair;
  return { kind, action, args, fair, life, wait, group, answer, role, failure, binding: -1, targets: undefined };
}

export function movesOf(plan: Plan, writes: WriteBehind, state: ProcessState): Moves {
  const process = plan.processes[state.process];
  const { label, follows } = process;
  // While one of an adapter's callers claims, the others' moves are off. Weak fairness would let that starve them.
  const fair = plan.adapter ? "strong" : "weak";
  const all: ProcessMove[] = [];
  const add = (kind: MoveKind, more: Partial<ProcessMove> = {}, name: string = kind, value?: string): void => {
    // A label names one move, so that a trace can be followed without running the others.
    const isTaken = (action: string): boolean =>
      all.some((move) => move.action === action && move.args.value === value);
    let action = name;
    for (let nth = 2; isTaken(action); nth++) action = `${name} #${nth}`;
    all.push(
      moveOf(kind, action, value === undefined ? { process: label } : { process: label, value }, { fair, ...more }),
    );
  };
  const addCall = (kind: keyof typeof CALL_WORDS, wait: CallWait, more: Partial<ProcessMove> = {}): void =>
    add(kind, { ...more, wait, role: writes.roleOf(kind, wait.call) }, CALL_WORDS[kind] + wait.call.name);

  let due = Number.POSITIVE_INFINITY;
  if (state.status === "waiting") add("start", follows && !state.hasStarted ? { fair: undefined } : {});
  for (const life of state.lives) {
    const { waits, ending, uncaught } = life.history;
    if (uncaught || (ending && isMain(state, life))) add("end", { life });
    if (uncaught) continue;
    for (const [at, wait] of waits.entries()) {
      if (wait.kind === "until" || wait.kind === "work") add(wait.kind, { life, wait });
      if (wait.kind === "choice")
        for (const [answer, value] of wait.options.entries()) add("choose", { life, wait, answer }, "choose", value);
      if (wait.kind !== "call") continue;
      const answer = life.held[at];
      if (writes.isDeferred(wait) && !answer) addCall("early", wait, { life });
      if (writes.isDeferred(wait)) continue;
      const failure = Object.keys(plan.failures).indexOf(wait.call.name);
      addCall(answer ? "reply" : "call", wait, { life, answer });
      if (!answer && !plan.services[wait.call.service].isPrompt) addCall("land", wait, { life });
      if (failure >= 0 && !answer) addCall("fail", wait, { life, failure });
      if (failure >= 0) addCall("lose", wait, { life, failure, answer });
    }
    for (const group of writes.groupsOf(life)) addCall("flush", group[0], { life, group });
    const [timer] = waits.filter((wait) => wait.kind === "timer").sort((a, b) => a.due - b.due);
    const awaited = waits.filter(({ kind }) => kind !== "timer" && kind !== "until");
    if (timer && awaited.length === 0) {
      add("timer", { life, wait: timer });
      due = Math.min(due, timer.due);
    } else if (timer && !awaited.some((wait) => wait.kind === "call" && plan.services[wait.call.service].isInstant)) {
      add("timeout", { life, wait: timer });
    }
  }
  for (const life of state.lives) if (mayCrash(plan, process, life)) add("crash", { life });
  for (const wait of state.orphans) {
    addCall("late", wait, lingers(wait) ? {} : { fair: undefined });
    if (lingers(wait)) addCall("drop", wait);
  }
  return { all, due, cut: cutOf(plan, state) };
}

function cutOf({ processes, crashes, failures, maxSteps, maxRetries }: Plan, state: ProcessState): string | undefined {
  const { name } = processes[state.process];
  const [wait] =
    state.lives.find(({ history }) => history.length >= maxSteps && history.waits.length > 0)?.history.waits ?? [];
  if (wait) {
    const where = `${wait.kind === "call" ? wait.call.name : `a ${wait.kind === "timer" ? "timer" : "wait"}`}${wait.at ? ` (${wait.at})` : ""}`;
    return `${name} was still going after ${counted(maxSteps, "step")}, at ${where}. If it polls, wait with \`until\`; if it ends, raise maxSteps.`;
  }
  const excused = Object.values(failures).reduce((sum, count) => sum + count, crashes);
  if (state.status !== "waiting" || state.life <= excused + maxRetries) return undefined;
  return `${name} was still starting again after ${counted(maxRetries, "retry", "retries")}. If it ends, raise maxRetries.`;
}
