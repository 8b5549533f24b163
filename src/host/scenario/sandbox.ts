// Runs the user's code with a clock, timers and random values of its own, and notices whatever else it sets going.
// Every promise and callback that such code makes belongs to its sandbox, so other code in the process is unaffected.
import { AsyncResource, createHook, executionAsyncResource } from "node:async_hooks";
import { clearImmediate, clearTimeout, setImmediate } from "node:timers";
import { inspect } from "node:util";
import { promiseHooks } from "node:v8";
import { seeded } from "../../base/random.ts";
import { userLine } from "../../model/model-error.ts";
import { isUsersOwn, siteHere } from "./sites.ts";

/** Something that the code did, and that would make a verdict untrue. */
export interface Hazard {
  readonly kind: "network" | "uncontrolled" | "stray";
  /** A verb phrase, such as "called fetch". */
  readonly what: string;
  /** Its stack leads to the user's line. */
  readonly site?: Error;
}

/** The fields that Node's own timers have had since version 11. */
interface NodeTimer extends Omit<NodeJS.Timeout, "_onTimeout"> {
  _idleTimeout: number;
  _onTimeout: ((...args: unknown[]) => void) | null;
  _timerArgs?: unknown[];
  _repeat: number | null;
}

export interface VirtualTimer {
  readonly due: number;
  readonly length: number;
  readonly site: Error | undefined;
  readonly isCancelled: () => boolean;
  /** An interval that would not keep Node running. */
  readonly isHeartbeat: () => boolean;
  readonly fire: () => void;
}

/** Whoever runs code in a sandbox. */
export interface Tenant {
  onHazard(hazard: Hazard): void;
  onTimer(timer: VirtualTimer): void;
  /** An error was thrown in a callback, or a promise was rejected, and nothing caught it. */
  onUncaught(error: unknown): void;
  /** The code has sent work to Node's thread pool. Its callback is held back until `finish` is called. */
  onWork?(finish: () => void): void;
  /** The code has drawn a UUID. */
  onId?(uuid: string): void;
}

const OWNER = Symbol("sandbox");
const OUTSIDE = new AsyncResource("rmc.outside");
const CAUSE = Symbol("cause");
type Owned = { [OWNER]?: Sandbox; [CAUSE]?: CausingSite };

/** Where a promise or a callback was made, and where the one was made that was running then. */
interface CausingSite {
  readonly site: Error;
  readonly step: number;
  readonly before: CausingSite | undefined;
}

const CRYPTO_JOB = /^(?!HTTP)[A-Z0-9]+REQUEST$/;
const NETWORK = /^(TCP|UDP|PIPECONNECT|GETADDRINFO|GETNAMEINFO|QUERYWRAP|HTTP2)/;
const UNCONTROLLED = /^(FSREQ|FSEVENT|FILEHANDLE|DIRHANDLE|STATWATCHER|WORKER$|PROCESSWRAP)/;
/** Enough to get past rmc's own frames to whoever read the clock, and through a library to its user. */
const [CLOCK_FRAMES, CAUSE_FRAMES] = [6, 32];
const MOST_TURNS = 10_000;
const LONGEST_TIMER = 2 ** 31 - 1;

export function currentSandbox(): Sandbox | undefined {
  return (executionAsyncResource() as Owned)[OWNER];
}

export function sandboxOf(promise: unknown): Sandbox | undefined {
  return (promise as Owned | undefined)?.[OWNER];
}

/** Crypto jobs that may be running on Node's thread pool, by async id. */
const jobs = new Map<number, Sandbox>();

/** `onStray` is called before code of a sandbox runs while nothing has entered it. */
export function trackOwners(onStray: () => void): { enable(): void; disable(): void } {
  return createHook({
    init(id, type, _, resource) {
      const owner = currentSandbox();
      if (owner === undefined) return;
      (resource as Owned)[OWNER] = owner;
      owner.hasGoneAsync = true;
      if (owner.tracesCauses && owner.keepsSites) (resource as Owned)[CAUSE] = owner.causeHere();
      if (type !== "PROMISE") owner.adopt(id, type, resource);
    },
    before() {
      const owner = currentSandbox();
      if (owner === undefined || owner.isActive) return;
      onStray();
      owner.tenant.onHazard({ kind: "stray", what: "went on by itself, woken by something outside the scenario" });
    },
    after(id) {
      if (jobs.size > 0) jobs.get(id)?.endJob(id);
    },
  });
}

export class Sandbox {
  readonly tenant: Tenant;
  /** Between `enter` and the end of `settle`. */
  isActive = false;
  /** Since it was last entered. */
  hasReadClock = false;
  /** The same, but where causes are traced, leaving out what libraries read for themselves. */
  hasUserReadClock = false;
  draws = 0;
  /** Whether the code has made a promise or anything else that could run later. */
  hasGoneAsync = false;
  /** Whether to note where each timer is set. */
  keepsSites = false;
  /** Whether libraries lie between the user's code and its calls, so that a stack may not reach back that far. */
  tracesCauses = false;
  showsLogs = false;
  /** What `process.env` holds, once it runs loaded code. */
  env: Record<string, string | undefined> | undefined;
  /** An adapter may let this sandbox's date run ahead by `drift`, which grows by `driftPerDraw`. */
  drift = 0;
  driftPerDraw = 0;
  /** An adapter's code, to run before each step. */
  beforeStep: (() => void) | undefined;
  /** Whatever must not be collected while the code lives. */
  readonly retained: unknown[] = [];
  private steps = 0;
  private clock: () => number = () => 0;
  private readonly random: (bound: number) => number;
  private readonly scope = new AsyncResource("rmc.sandbox");
  private immediates: { _destroyed?: boolean }[] = [];
  private newTimers: (() => void)[] = [];
  private readonly jobs = new Map<number, { ondone?: unknown }>();
  private onJobEnd: (() => void) | undefined;

  constructor(tenant: Tenant, seed: number) {
    this.tenant = tenant;
    this.random = seeded(seed);
    (this.scope as Owned)[OWNER] = this;
  }

  /** Milliseconds since the run began. */
  now(): number {
    this.hasReadClock = true;
    this.hasUserReadClock ||= !this.tracesCauses || (this.keepsSites && isUsersOwn(siteHere(CLOCK_FRAMES)));
    return this.clock();
  }

  /** If sites are kept: a stack that holds the user's line which led here in this step, if there is one. */
  site(): Error | undefined {
    if (!this.keepsSites) return undefined;
    const here = siteHere();
    if (!this.tracesCauses || userLine(here)) return here;
    for (let cause = (executionAsyncResource() as Owned)[CAUSE]; cause?.step === this.steps; cause = cause.before) {
      if (userLine(cause.site)) return cause.site;
    }
    return here;
  }

  causeHere(): CausingSite {
    return { site: siteHere(CAUSE_FRAMES), step: this.steps, before: (executionAsyncResource() as Owned)[CAUSE] };
  }

  /** A whole number below 2^32. */
  draw(): number {
    this.draws++;
    return this.random(2 ** 32);
  }

  /** Starts some code. Follow it with `settle`, or with `leave` if that code can only have been synchronous. */
  enter<T>(clock: () => number, code: () => T): T {
    this.beforeStep?.();
    this.steps++;
    [this.isActive, this.hasReadClock, this.clock] = [true, false, clock];
    return this.scope.runInAsyncScope(code);
  }

  /** Until its result is called, notes each outside promise that the code waits for. That says if one is still pending. */
  watchOutsidePromises(): () => boolean {
    const awaited = new Set<Promise<unknown>>();
    const stop = promiseHooks.onInit((_, parent) => {
      if (parent && !sandboxOf(parent) && currentSandbox() === this) awaited.add(parent);
    });
    return () => {
      stop();
      return [...awaited].some((promise) => /^[^{]*\{\s*<pending>/.test(inspect(promise, { depth: 0 })));
    };
  }

  /** Runs something on the code's behalf that is to be real. */
  outside<T>(work: () => T): T {
    return OUTSIDE.runInAsyncScope(work);
  }

  /** Waits until the code can do no more by itself. */
  async settle(): Promise<void> {
    for (let turn = 0; ; turn++) {
      await new Promise((resume) => setImmediate(resume));
      // A job that was run synchronously has no callback, and never reports its end.
      for (const [id, job] of this.jobs) if (!job.ondone) this.endJob(id);
      this.immediates = this.immediates.filter((immediate) => !immediate._destroyed);
      if (turn === MOST_TURNS) {
        this.tenant.onHazard({
          kind: "uncontrolled",
          what: `was still spinning after ${MOST_TURNS} turns of the event loop`,
        });
        for (const immediate of this.immediates) clearImmediate(immediate as NodeJS.Immediate);
        break;
      }
      if (this.jobs.size > 0) await new Promise<void>((resume) => (this.onJobEnd = resume));
      else if (this.immediates.length === 0) break;
    }
    this.leave();
  }

  leave(): void {
    for (const unlink of this.newTimers.splice(0)) unlink();
    for (const id of this.jobs.keys()) this.endJob(id);
    this.isActive = false;
  }

  /** Called as the code makes a resource other than a promise. */
  adopt(id: number, type: string, resource: object): void {
    if (resource instanceof AsyncResource) return;
    if (type === "Timeout") this.takeOver(resource as NodeTimer);
    else if (type === "Immediate") this.immediates.push(resource);
    else if (CRYPTO_JOB.test(type)) {
      this.jobs.set(id, resource);
      jobs.set(id, this);
      if (this.tenant.onWork) this.holdBack(resource);
    } else if (NETWORK.test(type))
      this.tenant.onHazard({ kind: "network", what: `opened a ${type} handle`, site: siteHere() });
    else if (UNCONTROLLED.test(type)) {
      const what = /^(WORKER|PROCESS)/.test(type) ? "started a thread or a program" : "used a file asynchronously";
      this.tenant.onHazard({ kind: "uncontrolled", what, site: siteHere() });
    }
  }

  endJob(id: number): void {
    jobs.delete(id);
    this.jobs.delete(id);
    this.onJobEnd?.();
  }

  /** How long a job takes is a race with the code's other waits, so its end must be a step that the search can place. */
  private holdBack(job: object): void {
    let outcome: unknown[] = [];
    const set = (callback: (...args: unknown[]) => void): void => {
      const context = new AsyncResource("rmc.job");
      Object.defineProperty(job, "ondone", { value: (...args: unknown[]) => (outcome = args) });
      this.tenant.onWork?.(() => context.runInAsyncScope(callback, job, ...outcome));
    };
    Object.defineProperty(job, "ondone", { configurable: true, set });
  }

  /**
   * Every way to set a timer makes one of Node's, whoever kept a reference to `setTimeout`. So the real object is left
   * in the code's hands, where `clearTimeout` works on it, but is taken off Node's own list.
   */
  private takeOver(timer: NodeTimer): void {
    const { _idleTimeout: length, _onTimeout: callback, _repeat: repeat } = timer;
    const context = new AsyncResource("rmc.timer");
    const toNumber = timer[Symbol.toPrimitive];
    let [generation, isNumbered, isRefed] = [0, false, true];
    const arm = (): NodeJS.Timeout => {
      const own = ++generation;
      this.tenant.onTimer({
        due: this.now() + Math.ceil(length),
        length,
        site: this.site(),
        isCancelled: () => generation !== own || timer._onTimeout === null,
        isHeartbeat: () => repeat !== null && !isRefed,
        fire: () => {
          if (repeat !== null) arm();
          context.runInAsyncScope(callback as () => void, timer, ...(timer._timerArgs ?? []));
        },
      });
      return timer as NodeJS.Timeout;
    };
    timer._idleTimeout = LONGEST_TIMER;
    timer.refresh = arm;
    timer[Symbol.toPrimitive] = () => {
      isNumbered = true;
      return toNumber.call(timer);
    };
    this.newTimers.push(() => {
      const { _onTimeout: left } = timer;
      isRefed = timer.hasRef();
      // Node can find a timer by its number only while it is on the list.
      if (isNumbered) timer.unref();
      else clearTimeout(timer as NodeJS.Timeout);
      timer._onTimeout = left;
    });
    arm();
  }
}
