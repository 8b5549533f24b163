import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { createGuard, listEffects } from "../../../src/entries/guard.ts";

export const LEASE = 150;

export const refused = (promise, code) => expect(promise).rejects.toMatchObject({ name: "GuardError", code });

/** A promise with its resolver. */
export function latch() {
  let open: () => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

/** A store whose connection can be cut, which to the others is just what a dead or frozen process looks like. */
export function severable(store) {
  const line = { isCut: false, store: { ...store } };
  for (const name of ["read", "write"]) {
    line.store[name] = (...args) => (line.isCut ? Promise.reject(new Error("no route")) : store[name](...args));
  }
  return line;
}

/** Tries until the lease of a dead owner has ended. */
export async function whenFree(call) {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (error.code !== "busy") throw error;
      await sleep(Math.min(error.retryAfter, 50));
    }
  }
}

/** Ways to set up a run on the store that `open` gives. */
export function runsOn(open) {
  /** A run that waits on its first question. */
  async function parked(options = {}) {
    const store = await open();
    const guard = createGuard({ store, ...options });
    const id = randomUUID();
    const question = await guard.run(id, (run) => run.ask({ step: 1 }));
    const fired = [];
    const pay = (effectOptions) => async (run) => {
      const fire = (key) => fired.push({ key, answer: run.answer }) && `receipt ${run.answer}`;
      await run.commit({ step: 2, receipt: await run.effect("pay", fire, effectOptions) });
      return run.state;
    };
    const open_ = async () => (await listEffects(store)).filter((effect) => effect.run === id);
    return { store, guard, id, question, fired, pay, openEffects: open_ };
  }

  /** Answers "yes" as an owner that is cut off, and hangs until `wake`, once `before` has called `hang`. */
  async function abandon({ id, question }, before, after = () => {}) {
    const line = severable(await open());
    const [hung, woken] = [latch(), latch()];
    const hang = async () => {
      line.isCut = true;
      hung.open();
      await woken.opened;
      line.isCut = false;
    };
    const call = createGuard({ store: line.store, lease: LEASE }).resume(
      id,
      { question, answer: "yes" },
      async (run) => {
        await before(run, hang);
        await after(run);
      },
    );
    await Promise.race([hung.opened, call]);
    return () => {
      woken.open();
      return call;
    };
  }

  return { parked, abandon };
}
