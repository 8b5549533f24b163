// The same handlers under fast-check. Its scheduler orders the calls and timers, and the faults are drawn. A call
// lands and replies in one turn, since a second turn for the reply only makes these bugs harder to hit.
import * as fc from "fast-check";
import type { Remote } from "rmc";
import { Card, Db, type Row } from "./handlers.ts";

/** Each strikes the call with that number, counted from 0 over all copies; for a failure, among the charges. */
interface Faults {
  readonly crashes: readonly { call: number; when: "unsent" | "in flight" | "landed" }[];
  readonly failures: readonly { call: number; when: "unsent" | "landed" }[];
}

interface Outcome {
  readonly isViolated: boolean;
  /** The calls that took effect, up to the second charge or else to the end. */
  readonly landed: number;
}

export interface Sample {
  readonly milliseconds: number;
  /** The calls that took effect in the counterexample after shrinking, if one was found. */
  readonly calls: number | undefined;
}

/** One test, with fast-check's default of 100 runs. */
export async function sample(row: Row, seed: number): Promise<Sample> {
  const faults = await faultsFor(row);
  let calls: number | undefined;
  const property = fc.asyncProperty(fc.scheduler(), faults, async (scheduler, drawn) => {
    const { isViolated, landed } = await runOnce(row, scheduler, drawn);
    if (isViolated) calls = landed;
    return !isViolated;
  });
  const started = performance.now();
  const { errorInstance, failed } = await fc.check(property, { seed });
  if (failed && calls === undefined) throw errorInstance;
  return { milliseconds: performance.now() - started, calls };
}

/** Faults are drawn only among the calls that the copies make when each runs alone, so that few draws are wasted. */
async function faultsFor(row: Row): Promise<fc.Arbitrary<Faults>> {
  const [scheduler] = fc.sample(fc.scheduler(), { seed: 0, numRuns: 1 });
  const { landed } = await runOnce({ ...row, copies: 1 }, scheduler, { crashes: [], failures: [] });
  const crash = fc.record({
    call: fc.nat(landed * row.copies - 1),
    when: fc.constantFrom("unsent", "in flight", "landed"),
  });
  const failure = fc.record({ call: fc.nat(row.copies - 1), when: fc.constantFrom("unsent", "landed") });
  return fc.record({
    crashes: fc.array(crash, { maxLength: row.crashes }),
    failures: fc.array(failure, { maxLength: row.failures }),
  });
}

async function runOnce({ handler, copies }: Row, scheduler: fc.Scheduler, faults: Faults): Promise<Outcome> {
  const [db, card] = [new Db(), new Card()];
  const injected = new Error("The call failed.");
  const unexpected: unknown[] = [];
  const turn = (): Promise<void> => scheduler.schedule(Promise.resolve());
  let [sent, chargesSent, landed] = [0, 0, 0];

  async function live(): Promise<void> {
    let isDead = false;
    const unlessDead = (): Promise<void> | undefined => (isDead ? new Promise(() => {}) : undefined);
    const die = (): void => {
      if (!isDead) void live();
      isDead = true;
    };
    const send = async (method: string, land: () => unknown): Promise<unknown> => {
      const [number, chargeNumber] = [sent++, method === "charge" ? chargesSent++ : -1];
      const crash = faults.crashes.find(({ call }) => call === number)?.when;
      const failure = faults.failures.find(({ call }) => call === chargeNumber)?.when;
      if (crash === "unsent" || crash === "in flight") die();
      await turn();
      let reply: unknown;
      if (crash !== "unsent" && failure !== "unsent") {
        if (card.charges <= 1) landed++;
        reply = land();
      }
      if (crash === "landed") die();
      await unlessDead();
      if (failure) throw injected;
      return reply;
    };
    const remote = <T extends object>(service: T): Remote<T> =>
      new Proxy(service, {
        get:
          (_, method: string) =>
          (...args: unknown[]) =>
            send(method, () => Reflect.apply(Reflect.get(service, method) as () => unknown, service, args)),
      }) as Remote<T>;

    try {
      await handler({ db: remote(db), card: remote(card), sleep: () => turn().then(unlessDead) });
    } catch (error) {
      if (error === injected) die();
      else unexpected.push(error);
    }
  }

  for (let copy = 0; copy < copies; copy++) void live();
  await scheduler.waitIdle();
  if (unexpected.length > 0) throw unexpected[0];
  return { isViolated: card.charges !== 1, landed };
}
