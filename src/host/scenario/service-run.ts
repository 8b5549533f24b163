import { types } from "node:util";
import { type Hazard, Sandbox, type Tenant, type VirtualTimer } from "./sandbox.ts";
import { expectStrays } from "./stand-ins.ts";

const MOST_TIMERS = 1000;

/** One call of a service's method or factory, in a sandbox. It is atomic, so any timer that it awaits takes no time. */
export class ServiceRun implements Tenant {
  threw = false;
  value: unknown;
  hazard: Hazard | undefined;
  hasReadClock = false;
  /** Until this resolves, the fields above are not final. It is missing if the code was wholly synchronous. */
  readonly rest: Promise<void> | undefined;
  private readonly sandbox: Sandbox;
  private readonly steadyIds: Set<string>;
  private timers: VirtualTimer[] = [];
  private hasEnded = false;

  constructor(seed: number, clock: number, steadyIds: Set<string>, code: () => unknown) {
    this.steadyIds = steadyIds;
    this.sandbox = new Sandbox(this, seed);
    const now = (): number => {
      this.hasReadClock = true;
      return clock;
    };
    this.attempt(now, () => {
      const value = code();
      if (types.isPromise(value))
        value.then(
          (result) => this.end(false, result),
          (error) => this.end(true, error),
        );
      else this.end(false, value);
    });
    if (this.sandbox.hasGoneAsync || !this.hasEnded) this.rest = this.finish(now);
    else this.sandbox.leave();
  }

  get hasDrawn(): boolean {
    return this.sandbox.draws > 0;
  }

  onHazard(hazard: Hazard): void {
    if (hazard.kind !== "network") expectStrays();
    this.hazard ??= hazard;
  }

  onTimer(timer: VirtualTimer): void {
    this.timers.push(timer);
  }

  onUncaught(error: unknown): void {
    this.end(true, error);
  }

  onId(uuid: string): void {
    this.steadyIds.add(uuid);
  }

  private async finish(now: () => number): Promise<void> {
    for (let fired = 0; ; fired++) {
      await this.sandbox.settle();
      this.timers = this.timers.filter((timer) => !timer.isCancelled()).sort((a, b) => a.due - b.due);
      const timer = this.timers.shift();
      if (timer && (this.hasEnded || fired === MOST_TIMERS)) {
        this.hazard ??= {
          kind: "uncontrolled",
          what: "left a timer running (for an expiry, store the time and compare it with Date.now())",
        };
      } else if (!timer && !this.hasEnded) this.onHazard({ kind: "uncontrolled", what: "is waiting for something" });
      if (!timer || this.hazard) return;
      this.attempt(now, timer.fire);
    }
  }

  private attempt(now: () => number, code: () => void): void {
    try {
      this.sandbox.enter(now, code);
    } catch (error) {
      this.end(true, error);
    }
  }

  private end(threw: boolean, value: unknown): void {
    if (!this.hasEnded || threw) [this.hasEnded, this.threw, this.value] = [true, threw, value];
  }
}
