// One real run of a process's function, which goes on only when it is given a reply.
import { show } from "../../base/show.ts";
import { ModelError, userLine } from "../../model/model-error.ts";
import type { Wait } from "../../model/scenario/code.ts";
import type { EntryName, Plan, ProcessPlan } from "../../model/scenario/plan.ts";
import type { ProcessContext } from "../../model/scenario/spec.ts";
import { brief } from "../../model/scenario/story.ts";
import { Application } from "./application/application.ts";
import { Outdated, type Program } from "./application/program.ts";
import { ClassCopies } from "./classes.ts";
import { outgoing, plainOf } from "./data.ts";
import { type CallingLife, driverOf, driversOf } from "./driver.ts";
import { type Flat, NotData, unflatten } from "./flat.ts";
import { hazardError } from "./hazards.ts";
import { Aliases } from "./ids.ts";
import { type Hazard, Sandbox, type Tenant, type VirtualTimer } from "./sandbox.ts";
import { siteHere } from "./sites.ts";
import { expectStrays, uuidIn } from "./stand-ins.ts";

/** What the code waits for. `record` is how its history has it, once that is known. */
export type LiveWait = { readonly site: Error | undefined; record?: Wait } & (
  | {
      readonly kind: "call";
      readonly service: number;
      readonly method: string;
      readonly args: Flat;
      readonly settle: Settle;
    }
  | { readonly kind: "choice"; readonly options: readonly string[]; readonly pick: (option: number) => void }
  | { readonly kind: "until"; readonly condition: (state: unknown) => unknown; readonly release: () => void }
  | { readonly kind: "work"; readonly release: () => void }
  | { readonly kind: "timer"; readonly timer: VirtualTimer }
);
type Settle = (threw: boolean, value: unknown) => void;

export interface LiveEnding {
  readonly threw: boolean;
  readonly value: Flat;
  readonly wantsRetry: boolean;
  readonly site: unknown;
}

/** What every life in one check shares. */
export interface Setting {
  readonly plan: Plan;
  /** For each service, the names of its methods and of its other members. */
  readonly members: readonly { readonly methods: readonly string[]; readonly fields: readonly string[] }[];
  readonly steadyIds: Set<string>;
  readonly program: Program;
  readonly firstClasses: Map<string, object>;
  /** What each life must release, since the garbage collector cannot. */
  readonly releases: Map<Life, (() => void)[]>;
  isFollowing: boolean;
  /** An error that came outside any step, and so spoils them all. */
  stray: ModelError | undefined;
}

export interface LifeStart {
  readonly process: number;
  readonly entry: EntryName;
  readonly life: number;
}

/** What a process of rmc's own is given, beyond what a user's is told of. */
export interface AdapterContext extends ProcessContext {
  /** Above 0 once the process has started again. */
  readonly life: number;
  /** Ends the check with an error, which begins with the process's name. */
  readonly refuse: (problem: string) => Error;
}

export class Life implements Tenant, CallingLife {
  readonly id: string;
  readonly plan: Plan;
  readonly sandbox: Sandbox;
  readonly aliases: Aliases;
  waits: LiveWait[] = [];
  ending: LiveEnding | undefined;
  uncaught: LiveEnding | undefined;
  hasSetTimer = false;
  /** It compiles what it loads, and goes no further. */
  stopsAtLoad = false;
  private readonly setting: Setting;
  private readonly start: LifeStart;
  private readonly process: ProcessPlan;
  private readonly classes: ClassCopies;
  private fault: ModelError | undefined;
  private application: Application | undefined;

  constructor(setting: Setting, start: LifeStart) {
    this.setting = setting;
    this.start = start;
    this.process = setting.plan.processes[start.process];
    const seed = 2 * (start.process + setting.plan.processes.length * start.life);
    this.id = `${start.process}.${start.life}`;
    this.plan = setting.plan;
    this.classes = new ClassCopies(setting.firstClasses);
    this.sandbox = new Sandbox(this, seed);
    this.sandbox.tracesCauses = driversOf(setting.plan).length > 0;
    // Aliases have chance of their own, because they are drawn after the step that made their ids.
    const forAliases = new Sandbox(this, seed + 1);
    this.aliases = new Aliases(setting.steadyIds, () => uuidIn(forAliases));
  }

  get who(): string {
    return `The process ${show(this.process.label)}`;
  }

  get hasLoaded(): boolean {
    return this.application !== undefined;
  }

  /** Runs its first step. Like `resume`, it throws if the code misbehaved. */
  begin(clock: number): Promise<void> {
    const { entry, life } = this.start;
    const { copy, retryIf } = this.process;
    const refuse = (problem: string): Error => this.fail("bad-model", problem);
    const run = async (): Promise<void> => {
      const services = this.services();
      const load = (url: unknown): Promise<unknown> => {
        this.sandbox.tracesCauses = true;
        this.application ??= new Application(this, this.setting.program, [services, context]);
        return this.application.load(url);
      };
      const context: object = {
        copy,
        life,
        choose: this.choose.bind(this),
        until: this.until.bind(this),
        load,
        refuse,
      };
      const result = await this.process[entry](services, context);
      const wantsRetry = retryIf ? retryIf(result) : false;
      if (typeof wantsRetry === "boolean") this.ending ??= this.endingOf(false, result, wantsRetry);
      else this.fail("not-boolean", `has a \`retryIf\` that gave ${show(wantsRetry)}, and not true or false.`);
    };
    return this.step(clock, () =>
      run().catch((error: unknown) => {
        this.ending ??= this.endingOf(true, error);
      }),
    );
  }

  resume(position: number, answer: { threw: boolean; value: Flat } | number, clock: number): Promise<void> {
    const [wait] = this.waits.splice(position, 1);
    return this.step(clock, () => {
      if (wait.kind === "timer") wait.timer.fire();
      else if (wait.kind === "until" || wait.kind === "work") wait.release();
      else if (typeof answer === "number") (wait as Extract<LiveWait, { kind: "choice" }>).pick(answer);
      else
        (wait as Extract<LiveWait, { kind: "call" }>).settle(
          answer.threw,
          unflatten(this.classes.inward(this.aliases.inward(answer.value))),
        );
    });
  }

  onDiscard(release: () => void): void {
    const { releases } = this.setting;
    releases.set(this, [...(releases.get(this) ?? []), release]);
  }

  onHazard(hazard: Hazard): void {
    if (hazard.kind !== "network") expectStrays();
    this.note(hazardError(this.who, hazard, this.setting.plan.site));
  }

  onTimer(timer: VirtualTimer): void {
    this.hasSetTimer = true;
    this.waits.push({ kind: "timer", timer, site: timer.site });
  }

  onWork(release: () => void): void {
    this.waits.push({ kind: "work", release, site: this.site() });
  }

  onUncaught(error: unknown): void {
    this.uncaught ??= this.endingOf(true, error);
  }

  onId(uuid: string): void {
    this.setting.steadyIds.add(uuid);
  }

  private async step(clock: number, code: () => unknown): Promise<void> {
    this.sandbox.showsLogs = this.setting.isFollowing && this.sandbox.keepsSites;
    // An adapter's library makes too many promises to look at each.
    const stopWatching = this.setting.plan.adapter ? undefined : this.sandbox.watchOutsidePromises();
    await this.runAll(clock, code).catch((error: unknown) => {
      stopWatching?.();
      throw error;
    });
    // An adapter's only heartbeat is the guard's, whose lease it keeps by other means.
    const beats = !this.ending && !this.setting.plan.adapter;
    this.waits = this.waits.filter(
      (wait) => wait.kind !== "timer" || !(wait.timer.isCancelled() || (!beats && wait.timer.isHeartbeat())),
    );
    if (stopWatching?.() || (this.waits.length === 0 && !this.ending && !this.uncaught)) {
      // A fault says more, such as which line used a file.
      if (this.fault) expectStrays();
      else this.onHazard({ kind: "uncontrolled", what: "is waiting for something" });
    }
    if (this.fault) throw this.fault;
  }

  /** Runs the code, and whatever follows from it that is no step of its own. */
  private async runAll(clock: number, code: () => unknown): Promise<void> {
    let hasReadClock = false;
    for (let next: (() => unknown) | undefined = code; next; ) {
      this.application?.globals.enter();
      try {
        this.sandbox.enter(() => clock, next);
      } catch (error) {
        this.onUncaught(error);
      }
      await this.sandbox.settle();
      this.application?.globals.leave();
      hasReadClock ||= this.sandbox.hasReadClock;
      next = this.application?.isLoading ? await this.application.compile() : this.loneWork();
      if (this.stopsAtLoad) throw new Outdated();
    }
    this.sandbox.hasReadClock = hasReadClock;
  }

  /** Work that races with nothing needs no step of its own, unless a delay could pass meanwhile. */
  private loneWork(): (() => void) | undefined {
    const [wait, other] = this.waits;
    if (wait?.kind !== "work" || other || this.ending || this.uncaught || this.setting.plan.delays.length > 0)
      return undefined;
    this.waits = [];
    return wait.release;
  }

  private services(): object {
    const { plan, members } = this.setting;
    const remote = ({ name }: Plan["services"][number], service: number): [string, object] => {
      const handed = driverOf(plan, service)?.client?.(service);
      if (handed) return [name, handed];
      const { methods, fields } = members[service];
      const client = Object.fromEntries(
        methods.map((method) => [method, (...args: unknown[]) => this.send(service, method, args)]),
      );
      for (const field of fields) {
        const get = (): never => {
          throw this.fail(
            "bad-model",
            `reads ${name}.${field}, but a process sees only a service's methods. Add one that returns it.`,
          );
        };
        Object.defineProperty(client, field, { get });
      }
      return [name, client];
    };
    return Object.fromEntries(plan.services.map(remote));
  }

  send(service: number, method: string, given: unknown[], site?: Error): Promise<unknown> {
    const { name, isInstant, kindOfWrite } = this.setting.plan.services[service];
    const signals: AbortSignal[] = [];
    const args = this.copied(
      given,
      `passes ${name}.${method} something`,
      "an argument",
      (signal) => void signals.push(signal),
    );
    return new Promise((resolve, reject) => {
      // As with `fetch`, aborting gives up on the reply. The call may still land.
      for (const signal of signals) {
        if (signal.aborted) return reject(signal.reason);
        signal.addEventListener("abort", () => reject(signal.reason));
      }
      const settle: Settle = (threw, value) => (threw ? reject(value) : resolve(value));
      this.wait({
        kind: "call",
        service,
        method,
        args,
        settle,
        site: isInstant || kindOfWrite ? undefined : (site ?? this.site()),
      });
    });
  }

  private choose(...values: unknown[]): Promise<unknown> {
    if (values.length === 0) throw this.fail("bad-model", "calls `choose` with nothing to choose from.");
    const options = values.map(
      (value) => (typeof value === "symbol" && value.description) || brief(plainOf(value) ?? value),
    );
    return new Promise((resolve) =>
      this.wait({ kind: "choice", options, pick: (at) => resolve(values[at]), site: this.site() }),
    );
  }

  private until(condition: (state: unknown) => unknown): Promise<void> {
    if (typeof condition !== "function")
      throw this.fail("bad-model", `gives \`until\` ${show(condition)}. Pass a function, as in (s) => s.lock.free.`);
    return new Promise((release) => this.wait({ kind: "until", condition, release, site: this.site() }));
  }

  private wait(wait: LiveWait): void {
    if (this.sandbox.isActive) this.waits.push(wait);
    else this.onHazard({ kind: "stray", what: "was made to call a service by code outside it", site: siteHere() });
  }

  site(): Error | undefined {
    return this.sandbox.site();
  }

  private endingOf(threw: boolean, given: unknown, wantsRetry = false): LiveEnding {
    const value = this.copied(given, threw ? "throws something" : "returns something", "it");
    return { threw, value, wantsRetry, site: threw ? given : undefined };
  }

  private copied(value: unknown, what: string, whole: string, onSignal?: (signal: AbortSignal) => void): Flat {
    try {
      const flat = outgoing(value, onSignal);
      return this.hasLoaded ? this.classes.outward(flat) : flat;
    } catch (error) {
      if (!(error instanceof NotData)) throw error;
      const problem = error.about(whole).replace(/^\d+/, (at) => `argument ${Number(at) + 1}`);
      this.fail("bad-state", `${what} that cannot be copied: ${problem}. Use plain data, as if it went over a wire.`);
      return [undefined];
    }
  }

  fail(code: ModelError["code"], problem: string): ModelError {
    const site = this.site() ?? siteHere();
    return this.note(new ModelError(code, `${this.who} ${problem}`, userLine(site) ? site : this.setting.plan.site));
  }

  private note(error: ModelError): ModelError {
    if (this.sandbox.isActive) this.fault ??= error;
    else this.setting.stray ??= error;
    return error;
  }
}
