// A scenario's real code, run in sandboxes as the rules ask for it.
import { unknownChoice } from "../../base/errors.ts";
import { show } from "../../base/show.ts";
import type { Predicate } from "../../model/definition.ts";
import { ModelError } from "../../model/model-error.ts";
import { NotReady } from "../../model/not-ready.ts";
import type {
  Datum,
  Landing,
  LifeHistory,
  RealCode,
  Reply,
  ServiceCall,
  ServiceState,
  Surroundings,
  Tally,
  Wait,
} from "../../model/scenario/code.ts";
import type { EntryName, Plan } from "../../model/scenario/plan.ts";
import { Program } from "./application/program.ts";
import { forLoadedCode } from "./application/surroundings.ts";
import { CallTable } from "./calls.ts";
import { Data, outgoing, plainOf } from "./data.ts";
import { driversOf } from "./driver.ts";
import { functionsOf } from "./hidden.ts";
import { Histories } from "./histories.ts";
import { Life, type Setting } from "./life.ts";
import type { Cause, HistoryNode } from "./nodes.ts";
import { OuterState } from "./outer-state.ts";
import { StateReader } from "./reading.ts";
import { Services, type StoredState } from "./services.ts";
import { raise } from "./stand-ins.ts";

/** Milliseconds of the audit between pauses. */
const SLICE = 50;

/** Code of two checks must not run in turns within one step, because libraries keep state in their modules. */
let lastTurn: Promise<unknown> = Promise.resolve();

export class Runtime implements RealCode {
  private readonly setting: Setting;
  private readonly data = new Data();
  private readonly services: Services;
  private readonly histories: Histories;
  private readonly reader: StateReader;
  private readonly outer = new OuterState();
  private readonly failures = new Map<string, Reply>();
  private readonly plains = new WeakMap<object, unknown>();
  private isSandboxed = false;

  constructor(plan: Plan) {
    const steadyIds = new Set<string>();
    this.services = new Services(plan, this.data, steadyIds);
    this.setting = {
      plan,
      members: this.services.members,
      steadyIds,
      program: new Program(plan),
      firstClasses: new Map(),
      releases: new Map(),
      isFollowing: false,
      stray: undefined,
    };
    this.histories = new Histories(this.setting, this.data, new CallTable(plan, this.data, this.services.keepers));
    this.reader = new StateReader(plan, this.services);
  }

  /** Makes the services. Call it first. */
  async open(): Promise<this> {
    try {
      await this.makeServices();
      return this;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.histories.discardAllBut();
    for (const keeper of this.services.keepers.values()) await keeper.close();
  }

  private async makeServices(): Promise<void> {
    const { services, outer } = this;
    const { plan } = this.setting;
    // Node loads the classes of `fetch` at their first use, and that starts work which must belong to no sandbox.
    void globalThis.Response;
    const opening = Promise.all([...services.keepers.values()].map((keeper) => keeper.open()));
    opening.catch(() => {});
    await this.sandboxed(() => services.open());
    if (services.keepers.size > 0) await this.compileAhead();
    await opening;
    services.openKept();
    const calls = plan.services.flatMap(({ name }, at) =>
      services.members[at].methods.map((method) => `${name}.${method}`),
    );
    for (const call of Object.keys(plan.failures)) {
      if (!calls.includes(call))
        throw new ModelError(
          "bad-model",
          unknownChoice("action", call, calls, { noun: "call", owner: "`failures`" }).message,
          plan.site,
        );
    }
    for (const [at, { name }] of plan.adapter ? [] : plan.services.entries()) {
      if (services.keepers.has(at)) continue;
      const own = functionsOf(services.instanceOf(services.initial[at]));
      for (const fn of [...own, ...services.snapshots[at].shared]) {
        if (typeof fn === "function") outer.watch(fn, `The service ${show(name)}`, plan.site);
      }
    }
  }

  /** While a database starts, this runs a process as far as its first `load`. Any error will come again. */
  private async compileAhead(): Promise<void> {
    const process = this.setting.plan.processes.findIndex(({ when }) => when === undefined);
    if (process < 0) return;
    const life = new Life(this.setting, { process, entry: "run", life: 0 });
    life.stopsAtLoad = true;
    await this.sandboxed(() => life.begin(0).catch(() => {}));
  }

  async sandboxed<T>(work: () => Promise<T>): Promise<T> {
    if (this.isSandboxed) return work();
    const turn = lastTurn.then(async () => {
      const kinds = new Set(driversOf(this.setting.plan).flatMap(({ standIns }) => standIns ?? []));
      const lower = raise(forLoadedCode, ...kinds);
      this.isSandboxed = true;
      try {
        return await work();
      } finally {
        this.isSandboxed = false;
        lower();
      }
    });
    lastTurn = turn.catch(() => {});
    const result = await turn;
    if (this.setting.stray) throw this.setting.stray;
    return result;
  }

  failureOf({ name }: ServiceCall): Reply {
    if (!this.failures.has(name)) {
      const error = Object.assign(new Error(`The call to ${name} failed.`), { code: "ECONNRESET" });
      this.failures.set(name, this.data.replyOf(true, outgoing(error)));
    }
    return this.failures.get(name) as Reply;
  }

  initialServices(): readonly ServiceState[] {
    return this.services.initial;
  }

  serviceById(id: number): ServiceState {
    return this.services.byId[id];
  }

  land(state: ServiceState, call: ServiceCall, clock: number): Landing {
    const { services } = this;
    const from = state as StoredState;
    const known = services.find(from, call, clock);
    if (known) return orThrow(known);
    if (!this.isSandboxed) throw this.notReady(async () => services.land(from, call, clock));
    const rest = services.land(from, call, clock);
    if (rest) throw new NotReady(() => rest);
    return this.land(state, call, clock);
  }

  begin(process: number, entry: EntryName, life: number, clock: number): LifeHistory {
    return this.historyOf({ start: { process, entry, life } }, clock);
  }

  resume(history: LifeHistory, wait: Wait, answer: Reply | number, clock: number): LifeHistory {
    const isFailure = wait.kind === "call" && answer === this.failures.get(wait.call.name);
    return this.historyOf(
      { parent: history as HistoryNode, position: history.waits.indexOf(wait), answer, isFailure },
      clock,
    );
  }

  conditionOf(history: LifeHistory, wait: Wait): (state: unknown) => unknown {
    const condition = this.histories.conditionOf(history as HistoryNode, wait);
    const { plan, isFollowing } = this.setting;
    if (condition && !isFollowing && !plan.adapter) this.outer.watchUntil(condition, "An `until`", plan.site);
    if (condition) return condition;
    throw this.notReady(() => this.histories.revive(history as HistoryNode));
  }

  read<T>(surroundings: Surroundings, owner: string, reader: (state: unknown) => T): T {
    return this.reader.read(surroundings, owner, reader);
  }

  watch({ test, owner, site }: Predicate): void {
    this.outer.watch(test, owner, site);
  }

  plain(value: ServiceState | Datum): unknown {
    if (!this.plains.has(value))
      this.plains.set(value, plainOf("copy" in value ? value.copy() : this.services.instanceOf(value as StoredState)));
    return this.plains.get(value);
  }

  follow(): void {
    this.outer.releaseUntils();
    this.setting.isFollowing = true;
  }

  async *audit(): AsyncGenerator<void> {
    this.outer.check();
    const checks = this.checks();
    for (let isDone = false; !isDone; yield) {
      await this.sandboxed(async () => {
        for (const end = performance.now() + SLICE; !isDone && performance.now() < end; ) {
          const { done, value } = checks.next();
          isDone = done === true;
          if (value) await value;
        }
      });
    }
    this.outer.check();
  }

  tally(): Tally {
    const { histories, services, reader } = this;
    const { plan } = this.setting;
    const counts = { histories: plan.processes.map(() => 0), states: plan.services.map(() => 0) };
    for (const { start } of histories.nodes) counts.histories[start.process]++;
    for (const { service } of services.byId) counts.states[service]++;
    const isEverThere = (service: number, key: string): boolean =>
      services.byId.some((state) => state.service === service && key in services.instanceOf(state));
    const misreads = plan.services.flatMap(({ name }, at) =>
      [...reader.missed[at]].filter((key) => !isEverThere(at, key)).map((key) => `${name}.${key}`),
    );
    return { ...counts, clockReader: histories.clockReader ?? services.clockReader, misreads };
  }

  get runs(): number {
    return this.histories.runs;
  }

  /** A search ran everything breadth-first and in turns. This runs it latest first and whole, and then in step. */
  private *checks(): Generator<Promise<unknown> | undefined, undefined> {
    const { histories, services } = this;
    const leaves = histories.nodes.filter(
      ({ children }) => ![...(children?.values() ?? [])].some((child) => !(child instanceof ModelError)),
    );
    for (const leaf of histories.paths.distinct(leaves).toReversed()) {
      yield histories.lifeAt(leaf);
      histories.discardAllBut();
    }

    const longest = new Map(leaves.toSorted((a, b) => a.length - b.length).map((leaf) => [leaf.start.process, leaf]));
    const abreast = [...longest.values()].map((leaf) => histories.replay(leaf));
    const steps = Math.max(...[...longest.values()].map(({ length }) => length));
    for (let step = 0; step <= steps; step++) {
      for (const run of abreast) yield run.next();
      // A variable may be back at its first value whenever no life is under way.
      if (!this.setting.plan.adapter) this.outer.check();
    }
    for (const keeper of services.keepers.values()) yield* keeper.audit();
    // An adapter's services are rmc's own.
    for (const { service, landings } of this.setting.plan.adapter ? [] : services.byId.toReversed()) {
      if (services.keepers.has(service)) continue;
      for (const landing of landings.values()) if (!(landing instanceof ModelError)) yield services.repeat(landing);
    }
  }

  private historyOf(cause: Cause, clock: number): LifeHistory {
    const known = this.histories.find(cause, clock);
    if (known) return orThrow(known);
    throw this.notReady(() => this.histories.grow(cause, clock));
  }

  private notReady(work: () => Promise<void>): NotReady {
    return new NotReady(() => this.sandboxed(work));
  }
}

/** Each throw gets a copy of the error, since whoever catches it adds a trace. */
function orThrow<T>(known: T | ModelError): T {
  if (known instanceof Error) throw new ModelError(known.code, known.message, undefined, { cause: known.cause });
  return known;
}
