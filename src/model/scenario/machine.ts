// The rules of a scenario: which steps a state has, and where each leads. A state is a few words, each the id of an
// interned part, so the ordinary search stores it exactly. The user's code runs only for a part that is new.
import type { Binding, Predicate } from "../definition.ts";
import { ModelError } from "../model-error.ts";
import { BUDGET, type Budget, Budgets } from "./budgets.ts";
import { claimantAmong, mayFollow, returnsAtOnce } from "./callers.ts";
import type { Landing, LifeHistory, RealCode, Reply, ServiceState, Wait } from "./code.ts";
import { Conditions, type StateWords } from "./conditions.ts";
import { type Moves, moveOf, movesOf, type ProcessMove } from "./moves.ts";
import type { Plan } from "./plan.ts";
import { type CallWait, type LifeState, type ProcessState, ProcessStates } from "./process.ts";
import { hangUpsBetween, landingOf } from "./sessions.ts";
import { WriteBehind } from "./write-behind.ts";

/** A move from one state. Whatever it leaves undefined stays as it was. */
export interface Taken {
  readonly move: ProcessMove;
  readonly budget: Budget;
  readonly process: ProcessState | undefined;
  readonly landing: Landing | undefined;
  /** By position, the states of the services to which the process has then lost its connections. */
  readonly closed?: ReadonlyMap<number, ServiceState>;
}

/** A property's predicate that also holds wherever a process is sure to go on. */
export interface Unstuck extends Predicate {
  readonly unlessStuck: true;
}

/** Keeps a reply's id and the clock apart in one key. */
const REPLY_IDS = 2 ** 24;

export class Machine {
  readonly plan: Plan;
  readonly code: RealCode;
  readonly bindings: Binding[] = [];
  readonly processes: ProcessStates;
  readonly budgets: Budgets;
  readonly conditions: Conditions;
  private readonly writes: WriteBehind;
  private readonly firstService: number;
  private readonly moves: (Moves | undefined)[] = [];
  private readonly delays: readonly ProcessMove[];
  private readonly bindingOf = new Map<string, number>();
  /** What stands for each `until` of each history in `conditions`. Its closure may differ from one to the next. */
  private readonly untils = new WeakMap<LifeHistory, object[]>();

  constructor(plan: Plan, code: RealCode) {
    this.plan = plan;
    this.code = code;
    this.firstService = 1 + plan.processes.length;
    this.processes = new ProcessStates(plan, code);
    this.writes = new WriteBehind(plan, code);
    this.budgets = new Budgets(plan);
    this.conditions = new Conditions(plan, code, this.processes, this.budgets);
    this.delays = plan.delays.map((_, answer) => moveOf("delay", "delay", { number: answer + 1 }, { answer }));
  }

  initial(): number[] {
    const processes = this.plan.processes.map((_, index) => this.processes.initial(index));
    return [this.budgets.initial, ...processes, ...this.code.initialServices()].map(({ id }) => id);
  }

  /**
   * The steps from a state. With `cuts`, it keeps to the bounds on a process's length, and notes there each that it
   * meets. With `wanted`, it runs no code for any other move.
   */
  steps(words: StateWords, at: number, cuts?: Set<string>, wanted?: (move: Binding) => boolean): Taken[] {
    const steps: Taken[] = [];
    const own = this.plan.adapter?.cut;
    if (cuts && own && this.conditions.holds(own.when, words, at)) {
      cuts.add(own.reason);
      return steps;
    }
    const budget = this.budgets.byId[words[at]];
    const processes = this.processesAt(words, at);
    const claimant = this.plan.adapter?.claimsBy ? claimantAmong(processes) : undefined;
    let limit: string | undefined;
    for (const from of processes) {
      const { all, cut } = this.movesFrom(from);
      if (cut) cuts?.add(cut);
      for (const move of all) {
        if (cut && cuts && move.kind !== "crash" && move.kind !== "late" && move.kind !== "drop") continue;
        if (budget.left[BUDGET.readNext] && move.role === undefined) continue;
        if (claimant && claimant !== from && move.kind !== "late" && move.kind !== "early") continue;
        if ((wanted && !wanted(move)) || !this.isEnabled(from, move, words, at)) continue;
        const waits = this.obstacleTo(move, words, at);
        limit = waits?.cut ?? limit;
        if (waits) continue;
        let taken: Taken | undefined;
        if (move.role === "unheard") taken = this.landUnheard(from, move, claimant ? [claimant] : processes, words, at);
        else
          taken = move.group ? this.flush(from, move, words, at) : this.take(from, move, budget, words, at, !!wanted);
        if (taken) steps.push(taken);
      }
    }
    if (limit) cuts?.add(limit);
    // Outside a search there is no verdict to withhold, and the state would pass for a deadlock.
    if (limit && !cuts && !wanted && !steps.some(({ move }) => move.fair))
      throw new ModelError("unsupported", limit, this.plan.site);
    for (const move of this.delays) {
      const position = budget.left.length - this.delays.length + (move.answer as number);
      if (budget.left[position] === 0 || budget.left[BUDGET.readNext] || (wanted && !wanted(move))) continue;
      const later = this.budgets.at(
        this.budgets.spend(budget, position),
        budget.clock + this.plan.delays[move.answer as number],
      );
      steps.push({ move, budget: later, process: undefined, landing: undefined });
    }
    return steps;
  }

  /** Changes a copy of a state into the one that a step leads to. */
  apply({ move, budget, process, landing, closed }: Taken, words: Int32Array | number[], at: number): void {
    words[at] = budget.id;
    if (process) words[at + 1 + process.process] = process.id;
    if (landing) words[at + this.firstService + (move.wait as CallWait).call.service] = landing.state.id;
    if (closed) for (const [service, { id }] of closed) words[at + this.firstService + service] = id;
  }

  /** A move's place in `bindings`. */
  bind(move: ProcessMove): number {
    if (move.binding >= 0) return move.binding;
    const { action, args, fair } = move;
    const key = JSON.stringify([action, args, fair]);
    move.binding = this.bindingOf.get(key) ?? this.bindings.push({ action, args, fair }) - 1;
    this.bindingOf.set(key, move.binding);
    return move.binding;
  }

  holds(predicate: Predicate | Unstuck, words: StateWords, at: number): boolean {
    return ("unlessStuck" in predicate && this.goesOn(words, at)) || this.conditions.holds(predicate, words, at);
  }

  serviceAt(words: StateWords, at: number, index: number): ServiceState {
    return this.code.serviceById(words[at + this.firstService + index]);
  }

  /** A crash or a delay need never come, so neither gets a run out of a deadlock. */
  private goesOn(words: StateWords, at: number): boolean {
    const isBlocked = (move: ProcessMove): boolean => {
      const waits = this.obstacleTo(move, words, at);
      return waits !== undefined && waits.cut === undefined;
    };
    const canMove = (from: ProcessState): boolean =>
      this.movesFrom(from).all.some((move) => move.fair && this.isEnabled(from, move, words, at) && !isBlocked(move));
    return this.processesAt(words, at).some(canMove);
  }

  /** Why a call over a connection cannot land yet. */
  private obstacleTo(move: ProcessMove, words: StateWords, at: number): Landing["waits"] {
    if (move.wait?.kind !== "call" || move.wait.call.session === undefined) return undefined;
    const { clock } = this.budgets.byId[words[at]];
    return landingOf(this.code, move, this.serviceAt(words, at, move.wait.call.service), clock)?.waits;
  }

  private processesAt(words: StateWords, at: number): ProcessState[] {
    const all: ProcessState[] = [];
    for (let word = 1; word < this.firstService; word++) all.push(this.processes.byId[words[at + word]]);
    return all;
  }

  private movesFrom(state: ProcessState): Moves {
    while (this.moves.length <= state.id) this.moves.push(undefined);
    this.moves[state.id] ??= movesOf(this.plan, this.writes, state);
    return this.moves[state.id] as Moves;
  }

  private isEnabled(from: ProcessState, move: ProcessMove, words: StateWords, at: number): boolean {
    const { left, clock } = this.budgets.byId[words[at]];
    switch (move.kind) {
      case "start": {
        const process = this.plan.processes[from.process];
        if (from.hasStarted) return true;
        const isOpen = process.when === undefined || this.conditions.holds(process.when, words, at);
        return isOpen && mayFollow(process, this.processesAt(words, at));
      }
      case "until":
        return this.isOver(from, move, words, at);
      case "crash":
        return left[BUDGET.crashes] > 0;
      case "timer":
      case "timeout": {
        if (move.kind === "timeout" && left[BUDGET.timeouts] === 0) return false;
        // There is one clock, so a timer cannot overtake another that is free to fire.
        const due = dueOf(move);
        return due <= clock || this.processesAt(words, at).every((other) => due <= this.movesFrom(other).due);
      }
      default:
        return move.failure < 0 || left[BUDGET.failures + move.failure] > 0;
    }
  }

  private isOver(from: ProcessState, move: ProcessMove, words: StateWords, at: number): boolean {
    const [{ history }, wait] = [move.life as LifeState, move.wait as Wait];
    const keys = this.untils.get(history) ?? history.waits.map(() => ({}));
    this.untils.set(history, keys);
    const key = keys[history.waits.indexOf(wait)];
    const known = this.conditions.known(key, words, at);
    if (known !== undefined) return known;
    const owner = `\`until\` in ${this.plan.processes[from.process].label}${wait.at ? ` (${wait.at})` : ""}`;
    return this.conditions.learn(
      key,
      { owner, site: this.plan.site, test: this.code.conditionOf(history, wait) },
      words,
      at,
    );
  }

  /** Gives nothing for a move that reaches nothing new. `isFollowed` says that a trace names it, so it is taken anyway. */
  private take(
    from: ProcessState,
    move: ProcessMove,
    before: Budget,
    words: StateWords,
    at: number,
    isFollowed: boolean,
  ): Taken | undefined {
    const { kind, wait } = move;
    let budget = before;
    if (budget.left[BUDGET.readNext] && kind === "call") budget = this.budgets.spend(budget, BUDGET.readNext);
    else if (kind === "crash") budget = this.budgets.spend(budget, BUDGET.crashes);
    else if (kind === "timeout") budget = this.budgets.spend(budget, BUDGET.timeouts);
    else if (move.failure >= 0) budget = this.budgets.spend(budget, BUDGET.failures + move.failure);
    if (wait?.kind === "timer") budget = this.budgets.at(budget, wait.due);
    const { clock } = budget;

    let landing: Landing | undefined;
    if (wait?.kind === "call") {
      const service = this.serviceAt(words, at, wait.call.service);
      landing = landingOf(this.code, move, service, clock);
      // A late call that would change nothing may as well stay in flight.
      if (kind === "late" && landing?.state === service) return undefined;
      if (kind === "land" && !isFollowed && !this.mayWait(move, (landing as Landing).reply, budget)) return undefined;
    }
    const reply = kind === "call" || kind === "land" || kind === "early" ? landing?.reply : undefined;
    const key = clock * REPLY_IDS + (reply?.id ?? 0);
    move.targets ??= new Map();
    let process = move.targets.get(key);
    if (process === undefined) {
      process = this.moved(from, move, reply, clock);
      move.targets.set(key, process);
    }
    const taken = { move, budget, process: this.hastened(process, budget), landing };
    const endsLife = process.lives.length < from.lives.length && from.lives[0].history.hangUps.length > 0;
    return endsLife ? this.withHangUps(taken, from, words, at) : taken;
  }

  private withHangUps(taken: Taken, from: ProcessState, words: StateWords, at: number): Taken {
    const { move, landing, budget, process } = taken;
    const closed = new Map<number, ServiceState>();
    for (const call of hangUpsBetween(from, process as ProcessState)) {
      const landed = (move.wait as CallWait | undefined)?.call?.service === call.service && landing?.state;
      const state = closed.get(call.service) || landed || this.serviceAt(words, at, call.service);
      closed.set(call.service, this.code.land(state, call, budget.clock).state);
    }
    return { ...taken, closed };
  }

  private hastened(state: ProcessState, budget: Budget): ProcessState {
    if (!returnsAtOnce(this.plan, state, budget)) return state;
    const [end] = this.movesFrom(state).all;
    end.targets ??= new Map().set(0, this.processes.end(state, state.lives[0]));
    return end.targets.get(0) as ProcessState;
  }

  /** `witnesses` are the processes whose calls may come next. */
  private landUnheard(
    from: ProcessState,
    move: ProcessMove,
    witnesses: readonly ProcessState[],
    words: StateWords,
    at: number,
  ): Taken | undefined {
    const budget = this.budgets.byId[words[at]];
    const store = this.serviceAt(words, at, this.writes.service);
    const witness = this.writes.witnessOf((move.wait as CallWait).call, store, witnesses, budget.clock);
    const after = witness === "read" ? this.budgets.withReadNext(budget) : budget;
    return witness && this.take(from, move, after, words, at, false);
  }

  private flush(from: ProcessState, move: ProcessMove, words: StateWords, at: number): Taken | undefined {
    const budget = this.budgets.byId[words[at]];
    const [life, group] = [move.life as LifeState, move.group as CallWait[]];
    if (move.targets?.get(budget.clock) === from) return undefined;
    const landings = this.writes.landAll(life, group, this.serviceAt(words, at, this.writes.service), budget.clock);
    if (!move.targets?.has(budget.clock)) {
      const after = this.writes.acknowledged(life.history, group, landings, budget.clock);
      move.targets = new Map(move.targets).set(budget.clock, after ? this.processes.advanced(from, life, after) : from);
    }
    const process = move.targets.get(budget.clock) as ProcessState;
    return process === from
      ? undefined
      : { move, budget, process: this.hastened(process, budget), landing: landings.at(-1) };
  }

  /**
   * Whether it can matter that a reply comes later than its call lands. If the process waits for nothing else, and does
   * not then read the clock, it only sends its next calls sooner, and those may land as late as they like. Its end is a
   * step of its own, so a crash can still come between the last landing and that.
   */
  private mayWait({ life, wait }: ProcessMove, reply: Reply, { clock, left }: Budget): boolean {
    const [{ history }, { call }] = [life as LifeState, wait as CallWait];
    const readsClock = (answer: Reply): boolean => this.code.resume(history, wait as Wait, answer, clock).readsClock;
    if (history.waits.length > 1 || readsClock(reply)) return true;
    // The news that the reply is lost can come late too.
    const failure = Object.keys(this.plan.failures).indexOf(call.name);
    return failure >= 0 && left[BUDGET.failures + failure] > 0 && readsClock(this.code.failureOf(call));
  }

  private moved(from: ProcessState, move: ProcessMove, reply: Reply | undefined, clock: number): ProcessState {
    const { processes } = this;
    const [life, wait] = [move.life as LifeState, move.wait as CallWait];
    switch (move.kind) {
      case "start":
        return processes.start(from, clock);
      case "end":
        return processes.end(from, life);
      case "crash":
        return processes.crash(from, life);
      case "late":
      case "drop":
        return processes.withoutOrphan(from, wait);
      case "land":
      case "early":
        return processes.hold(from, life, wait, reply as Reply);
      case "fail":
      case "lose":
        return processes.resume(from, life, wait, this.code.failureOf(wait.call), clock);
      default:
        return processes.resume(from, life, wait, reply ?? move.answer ?? 0, clock);
    }
  }
}

function dueOf({ wait }: ProcessMove): number {
  return wait?.kind === "timer" ? wait.due : 0;
}
