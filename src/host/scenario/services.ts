// The states of each service, and what each call does to each of them.
import { show } from "../../base/show.ts";
import { ModelError, thrownBy } from "../../model/model-error.ts";
import type { Landing, ServiceCall, ServiceState } from "../../model/scenario/code.ts";
import type { Plan } from "../../model/scenario/plan.ts";
import { brief } from "../../model/scenario/story.ts";
import { type Data, FlatTable, outgoing, plainOf } from "./data.ts";
import { describeCall } from "./divergence.ts";
import { driverOf, type Keeper, type KeeperResult } from "./driver.ts";
import { NotData, unflatten } from "./flat.ts";
import { hazardError } from "./hazards.ts";
import type { Setting } from "./life.ts";
import { ServiceRun } from "./service-run.ts";
import { Snapshots } from "./snapshots.ts";

export interface StoredState extends ServiceState {
  readonly service: number;
  readonly key: string;
  /** How many calls have drawn random values. It seeds the next, so that no id is made twice. For a keeper's service, it is the keeper's number for the state. */
  readonly draws: number;
  /** If it cannot be copied: a service that is in it, and the call that first led to it. */
  readonly instance: object | undefined;
  readonly origin: LandingRecord | undefined;
  /** By the call's id, or if it read the clock, by `keyAt`. */
  readonly landings: Map<number, LandingRecord | ModelError>;
}

export interface LandingRecord extends Landing {
  readonly state: StoredState;
  readonly from: StoredState;
  readonly call: ServiceCall;
  readonly clock: number;
}

type Performed = readonly [LandingRecord, Pick<KeeperResult, "hasReadClock" | "comparesClock">];

const keyAt = (call: ServiceCall, clock: number): number => -1 - call.id - clock * 2 ** 24;

export class Services {
  readonly byId: StoredState[] = [];
  readonly initial: StoredState[] = [];
  readonly snapshots: Snapshots[] = [];
  readonly members: Setting["members"][number][] = [];
  /** By the service's position. */
  readonly keepers = new Map<number, Keeper>();
  clockReader: string | undefined;
  private readonly plan: Plan;
  private readonly data: Data;
  private readonly steadyIds: Set<string>;
  /** What the last call left. The next is often made in that very state. */
  private spare: { readonly state: StoredState; readonly instance: object } | undefined;
  private readonly table = new FlatTable<StoredState>();

  constructor(plan: Plan, data: Data, steadyIds: Set<string>) {
    this.plan = plan;
    this.data = data;
    this.steadyIds = steadyIds;
    for (const [service, { name }] of plan.services.entries()) {
      const keeper = driverOf(plan, service)?.keeper?.(name);
      if (keeper) this.keepers.set(service, keeper);
    }
  }

  /** Makes those that have no keeper. */
  async open(): Promise<void> {
    for (const [service, { name }] of this.plan.services.entries()) {
      this.members[service] = { methods: this.keepers.get(service)?.methods ?? [], fields: [] };
      if (this.keepers.has(service)) continue;
      const [one, twin] = [await this.make(service), await this.make(service)];
      if (one === twin)
        throw this.misuse(
          `The service ${show(name)} must be made anew each time, as in () => new FakeDb(), but its function gave the same object twice.`,
        );
      this.snapshots[service] = new Snapshots(name, one, twin, this.plan);
      this.initial[service] = this.stateOf(service, one, 0);
      if (this.stateOf(service, twin, 0) !== this.initial[service])
        throw this.unrepeatable(service, "came out differently when it was made again");
      this.members[service] = membersOf(one);
    }
  }

  /** Call it once the keepers are open. */
  openKept(): void {
    for (const [service, keeper] of this.keepers) {
      this.snapshots[service] = new Snapshots(this.plan.services[service].name, {}, {}, this.plan);
      this.initial[service] = this.stateOf(service, keeper.view(0), 0);
    }
  }

  find(from: StoredState, call: ServiceCall, clock: number): LandingRecord | ModelError | undefined {
    return from.landings.get(call.id) ?? from.landings.get(keyAt(call, clock));
  }

  /** Runs a call. Afterwards `find` gives its landing, or its error. It gives a promise only if it has to wait. */
  land(from: StoredState, call: ServiceCall, clock: number): Promise<void> | undefined {
    const keep = ([landing, { hasReadClock, comparesClock = hasReadClock }]: Performed): void => {
      if (comparesClock) this.clockReader ??= `The service ${show(this.plan.services[call.service].name)}`;
      from.landings.set(hasReadClock ? keyAt(call, clock) : call.id, landing);
    };
    const fail = (error: unknown): void => {
      if (!(error instanceof ModelError)) throw error;
      from.landings.set(keyAt(call, clock), error);
    };
    try {
      const result = this.perform(from, call, clock);
      return result instanceof Promise ? result.then(keep, fail) : void keep(result);
    } catch (error) {
      return void fail(error);
    }
  }

  /** Runs a call again, and throws if it comes out differently. */
  repeat({ from, call, clock, state, reply }: LandingRecord): Promise<void> | undefined {
    const compare = ([again]: Performed): void => {
      if (again.state === state && again.reply === reply) return;
      const [one, other] = [reply, again.reply].map(({ value }) => brief(plainOf(value.copy())));
      const how =
        again.reply === reply ? "changed it in two different ways" : `gave ${one} once and ${other} another time`;
      throw this.unrepeatable(call.service, `did not repeat itself: in one state, ${describeCall(call)} ${how}`);
    };
    const result = this.perform(from, call, clock);
    return result instanceof Promise ? result.then(compare) : void compare(result);
  }

  /** A service in this state. Whoever changes it must not have been given the one that stands for the state. */
  instanceOf({ instance, key }: StoredState): object {
    return instance ?? (unflatten(this.table.flatOf(key).slice(0, -2)) as object);
  }

  isIn(instance: object, { service, draws, key }: StoredState): boolean {
    return this.table.keyOf([...this.snapshots[service].of(instance).flat, service, draws]) === key;
  }

  private perform(from: StoredState, call: ServiceCall, clock: number): Performed | Promise<Performed> {
    const keeper = this.keepers.get(call.service);
    if (keeper) return this.askKeeper(keeper, from, call, clock);
    const on = (instance: object): Performed | Promise<Performed> => {
      const run = this.callOn(instance, from, call, clock);
      const finish = (): Performed => [this.landingOf(instance, run, from, call, clock), run];
      return run.rest ? run.rest.then(finish) : finish();
    };
    if (from.instance) return this.rebuilt(from).then(on);
    const { spare } = this;
    this.spare = undefined;
    return on(spare?.state === from ? spare.instance : this.instanceOf(from));
  }

  private askKeeper(
    keeper: Keeper,
    from: StoredState,
    call: ServiceCall,
    clock: number,
  ): Performed | Promise<Performed> {
    const finish = ({ state: number, reply, waits, hasReadClock, comparesClock = false }: KeeperResult): Performed => {
      const state = number === from.draws ? from : this.stateOf(call.service, keeper.view(number), number);
      const landing = { from, call, clock, state, waits, reply: this.data.replyOf(false, outgoing(reply)) };
      return [landing, { hasReadClock, comparesClock }];
    };
    const result = keeper.perform(from.draws, { method: call.method, args: call.args.copy() as unknown[] }, clock);
    return result instanceof Promise ? result.then(finish) : finish(result);
  }

  private async rebuilt(state: StoredState): Promise<object> {
    const way: LandingRecord[] = [];
    for (let at = state.origin; at; at = at.from.origin) way.push(at);
    const first = way.at(-1)?.from ?? state;
    const instance = first.instance ? await this.make(state.service) : this.instanceOf(first);
    for (const { from, call, clock } of way.reverse()) await this.callOn(instance, from, call, clock).rest;
    if (this.isIn(instance, state)) return instance;
    throw this.unrepeatable(state.service, "came out differently when it was given the same calls again");
  }

  private callOn(instance: object, { service, draws }: StoredState, call: ServiceCall, clock: number): ServiceRun {
    const code = (): unknown =>
      Reflect.apply(Reflect.get(instance, call.method), instance, call.args.copy() as unknown[]);
    return new ServiceRun(-1 - service - this.plan.services.length * (draws + 1), clock, this.steadyIds, code);
  }

  private landingOf(
    instance: object,
    run: ServiceRun,
    from: StoredState,
    call: ServiceCall,
    clock: number,
  ): LandingRecord {
    if (run.hazard) throw hazardError(`The service's method ${call.name}`, run.hazard, this.plan.site);
    this.snapshots[call.service].checkConstants(call.name);
    try {
      const reply = this.data.replyOf(run.threw, outgoing(run.value));
      const landing = { reply, from, call, clock, state: from };
      const isQuery = this.plan.services[call.service].queries?.includes(call.method);
      if (!isQuery) landing.state = this.stateOf(call.service, instance, from.draws + Number(run.hasDrawn), landing);
      if (landing.state.instance === undefined) this.spare = { state: landing.state, instance };
      return landing;
    } catch (error) {
      if (!(error instanceof NotData)) throw error;
      const problem = `${call.name} gives something that cannot be copied: ${error.about("it")}.`;
      throw new ModelError("bad-state", `${problem} Use plain data, as if it went over a wire.`, this.plan.site);
    }
  }

  private stateOf(service: number, live: object, draws: number, landing?: LandingRecord): StoredState {
    const { flat, isCopyable } = this.snapshots[service].of(live);
    return this.table.intern([...flat, service, draws], (key) => {
      const [instance, origin] = isCopyable ? [] : [live, landing];
      const state = { id: this.byId.length, service, key, draws, instance, origin, landings: new Map() };
      this.byId.push(state);
      return state;
    });
  }

  private async make(service: number): Promise<object> {
    const { name, make } = this.plan.services[service];
    const owner = `The function that makes the service ${show(name)}`;
    const run = new ServiceRun(-1 - service, 0, this.steadyIds, make);
    await run.rest;
    if (run.hazard) throw hazardError(owner, run.hazard, this.plan.site);
    if (run.threw) throw thrownBy(owner, run.value, this.plan.site);
    if (typeof run.value === "object" && run.value !== null) return run.value;
    throw this.misuse(`${owner} must give an object with methods; got ${show(run.value)}.`);
  }

  private unrepeatable(service: number, problem: string): ModelError {
    const advice =
      "Keep all of its state in the object itself, not in a module, and draw ids with crypto.randomUUID().";
    return new ModelError(
      "nondeterministic",
      `The service ${show(this.plan.services[service].name)} ${problem}. ${advice}`,
      this.plan.site,
    );
  }

  private misuse(message: string): ModelError {
    return new ModelError("bad-model", message, this.plan.site);
  }
}

function membersOf(instance: object): Setting["members"][number] {
  const kinds = new Map<string, boolean>();
  for (
    let at = instance;
    at !== null && (at === instance || Object.getPrototypeOf(at) !== null);
    at = Object.getPrototypeOf(at)
  ) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(at))) {
      if (name !== "constructor" && !kinds.has(name)) kinds.set(name, typeof value === "function");
    }
  }
  const names = [...kinds.keys()];
  return { methods: names.filter((name) => kinds.get(name)), fields: names.filter((name) => !kinds.get(name)) };
}
