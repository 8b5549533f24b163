// The states of one copy of a process, and how each of its moves changes them.
import type { Datum, LifeHistory, RealCode, Reply, ServiceCall, Wait } from "./code.ts";
import type { EntryName, Plan } from "./plan.ts";
import type { ProcessStatus } from "./spec.ts";

export type CallWait = Extract<Wait, { kind: "call" }>;

/** One life, from a start to a crash or to when it has nothing left to do. */
export interface LifeState {
  readonly history: LifeHistory;
  /** For each of its waits: the reply, if the call has landed and the process has yet to hear. */
  readonly held: readonly (Reply | undefined)[];
}

interface Fields {
  /** A position in the plan. */
  readonly process: number;
  readonly status: ProcessStatus["status"];
  readonly result: Datum | undefined;
  readonly hasStarted: boolean;
  /** How its next life begins, or its present one began. */
  readonly entry: EntryName;
  /** Counts only the lives that a next one could not repeat, so that a plain retry comes back to the same state. */
  readonly life: number;
  /** While it is running, the first is the life whose function has yet to end. The rest left work behind. */
  readonly lives: readonly LifeState[];
  /** Calls that a crash left in flight. */
  readonly orphans: readonly CallWait[];
}

export interface ProcessState extends Fields {
  readonly id: number;
  /** Equal for states that a property cannot tell apart. */
  readonly outlook: number;
}

export class ProcessStates {
  readonly byId: ProcessState[] = [];
  private readonly byKey = new Map<string, ProcessState>();
  private readonly outlooks = new Map<string, number>();
  private readonly plan: Plan;
  private readonly code: RealCode;

  constructor(plan: Plan, code: RealCode) {
    this.plan = plan;
    this.code = code;
  }

  initial(process: number): ProcessState {
    const unborn = { status: "waiting", result: undefined, hasStarted: false, entry: "run", life: 0 } as const;
    return this.intern({ ...unborn, process, lives: [], orphans: [] });
  }

  start(from: ProcessState, clock: number): ProcessState {
    const history = this.code.begin(from.process, from.entry, from.life, clock);
    return this.intern({ ...from, status: "running", hasStarted: true, lives: [{ history, held: [] }, ...from.lives] });
  }

  hold(from: ProcessState, life: LifeState, wait: Wait, reply: Reply): ProcessState {
    const held = life.history.waits.map((each, at) => (each === wait ? reply : life.held[at]));
    return this.replacing(from, life, { ...life, held });
  }

  resume(from: ProcessState, life: LifeState, wait: Wait, answer: Reply | number, clock: number): ProcessState {
    return this.advanced(from, life, this.code.resume(life.history, wait, answer, clock));
  }

  advanced(from: ProcessState, life: LifeState, history: LifeHistory): ProcessState {
    const held = history.waits.map((each) => life.held[life.history.waits.indexOf(each)]);
    return this.replacing(from, life, { history, held });
  }

  /** The process's function has ended, or an uncaught error ends the life. */
  end(from: ProcessState, life: LifeState): ProcessState {
    const { ending, uncaught, sawFailure } = life.history;
    const outcome = (isMain(from, life) && ending) || (uncaught as Reply);
    const rest = outcome === uncaught ? withoutLife(this.plan, from, life) : from;
    const isExcused = outcome.threw && sawFailure;
    if (!isMain(from, life) && isExcused) return this.intern(rest);
    const isRepeat = ending?.wantsRetry && this.plan.adapter && ending.value.copy() === this.plan.adapter.tryLater;
    if (isRepeat) return this.intern({ ...rest, status: "waiting" });
    if (isExcused || (outcome === ending && ending.wantsRetry)) return this.waitingAgain(rest, life, from.entry);
    const status = outcome.threw ? "failed" : "done";
    return this.intern({ ...rest, status, result: outcome.value });
  }

  /** A life that has already given its result does not start again: nobody knows that it had more to do. */
  crash(from: ProcessState, life: LifeState): ProcessState {
    const rest = withoutLife(this.plan, from, life);
    const { run, recover } = this.plan.processes[from.process];
    return isMain(from, life) ? this.waitingAgain(rest, life, recover === run ? "run" : "recover") : this.intern(rest);
  }

  withoutOrphan(from: ProcessState, orphan: CallWait): ProcessState {
    return this.intern({ ...from, orphans: from.orphans.toSpliced(from.orphans.indexOf(orphan), 1) });
  }

  private waitingAgain(from: Fields, { history }: LifeState, entry: EntryName): ProcessState {
    const isUnique =
      this.plan.adapter !== undefined ||
      history.isUnique ||
      from.orphans.some((wait) => lingers(wait) && history.waits.includes(wait)) ||
      (from.lives.some((life) => life.history === history) && history.waits.length > 0);
    return this.intern({ ...from, status: "waiting", entry, life: from.life + Number(isUnique) });
  }

  private replacing(from: ProcessState, old: LifeState, life: LifeState): ProcessState {
    return this.intern({ ...from, lives: from.lives.map((each) => (each === old ? life : each)) });
  }

  private intern(given: Fields): ProcessState {
    const { process, status, result, hasStarted, orphans } = given;
    const lives = given.lives.filter(
      (life) => isMain(given, life) || life.history.waits.length > 0 || life.history.uncaught,
    );
    const [entry, life] = status === "done" || status === "failed" ? (["run", 0] as const) : [given.entry, given.life];
    const seen = `${status} ${result?.id}`;
    const living = lives.map(({ history, held }) => `${history.id}:${history.waits.map((_, at) => held[at]?.id)}`);
    const key = `${process} ${seen} ${hasStarted} ${entry} ${life} ${living.join(" ")} ${orphans.map(({ call }) => call.id)}`;
    let state = this.byKey.get(key);
    if (state === undefined) {
      const outlook = this.outlooks.get(seen) ?? this.outlooks.size;
      this.outlooks.set(seen, outlook);
      state = { id: this.byId.length, outlook, process, status, result, hasStarted, entry, life, lives, orphans };
      this.byId.push(state);
      this.byKey.set(key, state);
    }
    return state;
  }
}

export function isMain({ status, lives }: Pick<Fields, "status" | "lives">, life: LifeState): boolean {
  return status === "running" && lives[0] === life;
}

/** Whether the call, once it is an orphan, keeps its connection open, with its locks. */
export function lingers({ call }: CallWait): boolean {
  return call.session?.linger !== undefined;
}

/** The calls that it had sent, and that have not landed, stay in flight. */
function withoutLife({ services }: Plan, from: Fields, life: LifeState): Fields {
  const mayLand = ({ service, method, session }: ServiceCall): boolean =>
    session ? session.late !== undefined : !services[service].reads?.includes(method);
  const sent = life.history.waits.filter(
    (wait, at): wait is CallWait => wait.kind === "call" && !life.held[at] && mayLand(wait.call),
  );
  const orphans = [...from.orphans, ...sent].sort((a, b) => a.call.id - b.call.id);
  return { ...from, lives: from.lives.filter((each) => each !== life), orphans };
}
