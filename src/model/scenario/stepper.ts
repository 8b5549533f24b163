import { RmcError } from "../../base/errors.ts";
import { show } from "../../base/show.ts";
import type { Binding, Dynamics, Predicate, Property, ScenarioSummary, Stepper, Transition } from "../definition.ts";
import { NEVER_FINAL } from "../model.ts";
import { NotReady } from "../not-ready.ts";
import type { RealCode } from "./code.ts";
import { Machine, type Taken, type Unstuck } from "./machine.ts";
import type { Plan } from "./plan.ts";
import type { ProcessStatus } from "./spec.ts";
import { describeThrown, tell } from "./story.ts";
import { hollowsOf, summaryOf } from "./survey.ts";

/** What lies behind each plain state. That shows only what a property can read, and so does not identify it. */
const behind = new WeakMap<object, Origin>();

interface Origin {
  readonly machine: Machine;
  readonly words: readonly number[];
  /** The sentence for the step that led to it. */
  readonly text?: string;
}

/** A scenario, one step at a time. Its states are plain data for traces, and it remembers the words of each. */
export class ScenarioStepper implements Stepper {
  /** Words in a state. */
  readonly width: number;
  /** A search sets this, to keep to the bounds on a process's length. Walks and traces have their own ends. */
  cuts: Set<string> | undefined;
  private readonly start: readonly number[] | undefined;
  /** The machine, or until the services are made, what makes them. */
  private source: Machine | (() => Promise<Machine>);

  constructor({ processes, services }: Plan, source: ScenarioStepper["source"], start?: readonly number[]) {
    this.width = 1 + processes.length + services.length;
    this.source = source;
    this.start = start;
  }

  get machine(): Machine {
    const { source } = this;
    if (source instanceof Machine) return source;
    throw new NotReady(async () => {
      this.source = await source();
    });
  }

  get bindings(): readonly Binding[] {
    return this.source instanceof Machine ? this.source.bindings : [];
  }

  get runs(): number {
    return this.source instanceof Machine ? this.source.code.runs : 0;
  }

  initialWords(): readonly number[] {
    return this.start ?? this.machine.initial();
  }

  initial(): unknown[] {
    return [this.stateOf(this.initialWords())];
  }

  successors(state: unknown): Transition[] {
    const words = wordsOf(state);
    return this.machine.steps(words, 0, this.cuts).map((taken) => this.transitionOf(words, taken));
  }

  successorsAmong(state: unknown, wanted: (binding: Binding) => boolean): Transition[] {
    const words = wordsOf(state);
    this.machine.code.follow();
    return this.machine.steps(words, 0, undefined, wanted).map((taken) => this.transitionOf(words, taken));
  }

  test(predicate: Predicate, state: unknown): boolean {
    return originOf(state).machine.holds(predicate, wordsOf(state), 0);
  }

  show<T>(state: unknown, owner: string, reader: (state: unknown) => T): T {
    return originOf(state).machine.conditions.read(wordsOf(state), 0, owner, reader);
  }

  key(state: unknown): string {
    return wordsOf(state).join();
  }

  say(_: unknown, { state }: Transition): string | undefined {
    return originOf(state).text;
  }

  audit(): AsyncGenerator<void> {
    return this.machine.code.audit();
  }

  async close(): Promise<void> {
    // One with a `start` has only borrowed its machine.
    if (this.source instanceof Machine && !this.start) await this.source.code.close();
  }

  survey(isComplete: boolean): { scenario: ScenarioSummary; hollows: string[] } {
    return { scenario: summaryOf(this.machine, this.cuts), hollows: isComplete ? hollowsOf(this.machine) : [] };
  }

  private transitionOf(words: readonly number[], taken: Taken): Transition {
    const { machine } = this;
    const next = [...words];
    machine.apply(taken, next, 0);
    const { action, args } = taken.move;
    const from = taken.process && machine.processes.byId[words[1 + taken.process.process]];
    const { text, at, routine } = tell(machine, from, taken);
    const state = this.stateOf(next, text);
    const scene = {
      lane: (args.process as string | undefined) ?? "",
      ...(at && { at }),
      ...(routine && { routine }),
      ...(machine.plan.adapter && { whole: true as const }),
    };
    return { binding: machine.bind(taken.move), action, args, state, scene };
  }

  private stateOf(words: readonly number[], text?: string): object {
    const { machine } = this;
    const { plan, code } = machine;
    const services = plan.services.flatMap(({ name, shown = (data) => data }, index) => {
      const data = shown(code.plain(machine.serviceAt(words, 0, index)));
      return data === undefined ? [] : [[name, data]];
    });
    const processes = new Map<string, object[]>();
    plan.processes.forEach(({ name }, index) => {
      const { status, result } = machine.processes.byId[words[1 + index]];
      const value = result && code.plain(result);
      processes.set(name, [
        ...(processes.get(name) ?? []),
        value === undefined ? { status } : { status, result: value },
      ]);
    });
    const state = { ...Object.fromEntries(services), processes: Object.fromEntries(processes) };
    behind.set(state, { machine, words, text });
    return state;
  }
}

function wordsOf(state: unknown): readonly number[] {
  return originOf(state).words;
}

function originOf(state: unknown): Origin {
  const origin = behind.get(state as object);
  if (origin) return origin;
  throw new RmcError("is-scenario", `A scenario can go on only from a state that it made itself; got ${show(state)}.`);
}

/** Each stepper has code of its own, so that no check rests on what ran in another. */
export function scenarioDynamics(plan: Plan, open: () => Promise<RealCode>): Dynamics {
  const startingIn = (state: unknown): Dynamics => {
    const { machine, words } = originOf(state);
    return { ...dynamics, stepper: () => new ScenarioStepper(plan, machine, words) };
  };
  const dynamics: Dynamics = {
    isAsync: true,
    stepper: () => new ScenarioStepper(plan, async () => new Machine(plan, await open())),
    startingIn,
    restate,
  };
  return dynamics;
}

type Seen = { readonly processes: Readonly<Record<string, readonly ProcessStatus[]>> };

/** A deadlock is a state that only a crash or a delay can leave. By default, one is final if no process is running. */
function restate(property: Property): Property {
  if (property.form !== "deadlockFree") return property;
  const { predicate, explain = () => "no process can go on" } = property;
  const hasEnded = (state: unknown): boolean =>
    Object.values((state as Seen).processes).every((copies) => copies.every(({ status }) => status !== "running"));
  const unstuck: Unstuck = {
    ...predicate,
    test: property.written?.[0] === NEVER_FINAL ? hasEnded : predicate.test,
    unlessStuck: true,
  };
  return { ...property, form: "invariant", predicate: unstuck, explain, cases: property.cases?.map(restate) };
}

/** The property that every scenario has. */
export function noThrow({ processes, site }: Plan): Property {
  const names = [...new Set(processes.map(({ name }) => name))];
  const failedIn = (state: unknown): [string, unknown][] =>
    names.flatMap((name) =>
      (state as Seen).processes[name].flatMap(({ status, result }, copy): [string, unknown][] =>
        status === "failed" ? [[processes.filter((each) => each.name === name)[copy].label, result]] : [],
      ),
    );
  return {
    id: "NO-THROW",
    form: "invariant",
    name: "no uncaught error",
    predicate: { owner: 'The property "NO-THROW"', site, test: (state) => failedIn(state).length === 0 },
    explain: (state) =>
      failedIn(state)
        .map(([label, error]) => `${label} threw ${describeThrown(error)}`)
        .join("; "),
  };
}
