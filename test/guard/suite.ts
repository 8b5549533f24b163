// What the guard must do on every store. `open` gives a store on one database; two of them share it.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { createGuard, listEffects, resolveEffect } from "../../src/guard/index.ts";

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

export function storeSuite(name, open) {
  const LEASE = 150;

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

  const inWindow = (fired, options) => (run, hang) =>
    run.effect("pay", (key) => fired.push({ key, answer: run.answer }) && hang().then(() => "late"), options);

  describe(`${name}: claims`, () => {
    test("one of many racers takes the answer, and the others run nothing", async () => {
      const { id, question, fired, pay } = await parked();
      const guards = await Promise.all(Array.from({ length: 8 }, async () => createGuard({ store: await open() })));
      const results = await Promise.allSettled(
        guards.map((guard, answer) => guard.resume(id, { question, answer }, pay())),
      );
      expect(results.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
      for (const { reason } of results.filter((result) => result.reason))
        expect(["busy", "not-waiting"]).toContain(reason.code);
      expect(fired).toHaveLength(1);
    });

    test("a live owner keeps its claim for many leases, against recovery too, while reads go on", async () => {
      const { guard, id, question } = await parked({ lease: 900 });
      await guard.resume(id, { question, answer: "yes" }, async () => {
        await sleep(2000);
        const error = await guard.run(id, () => expect.unreachable()).catch((thrown) => thrown);
        expect(error).toMatchObject({ code: "busy", retryAfter: expect.toSatisfy((left) => left > 0 && left <= 900) });
        expect(await guard.read(id)).toEqual({ state: { step: 1 }, question: undefined });
      });
    });

    test("a dead owner's answer outlives it: another is refused, and recovery finishes with the first", async () => {
      const run = await parked();
      const { guard, id, question, fired, pay } = run;
      await abandon(run, (_run, hang) => hang());
      await refused(
        whenFree(() => guard.resume(id, { question, answer: "no" }, pay())),
        "already-answered",
      );
      expect(await guard.run(id, pay())).toEqual({ step: 2, receipt: "receipt yes" });
      await refused(guard.resume(id, { question, answer: "yes" }, pay()), "not-waiting");
      expect(fired).toHaveLength(1);
    });

    test("an owner that wakes after a takeover can neither fire nor commit", async () => {
      const run = await parked();
      const wake = await abandon(
        run,
        (_run, hang) => hang(),
        async (stale) => {
          await refused(
            stale.effect("other", () => expect.unreachable()),
            "lease-lost",
          );
          await stale.commit({ step: 99 });
        },
      );
      await whenFree(() => run.guard.run(run.id, run.pay()));
      await refused(wake(), "lease-lost");
      expect((await run.guard.read(run.id)).state.step).toBe(2);
    });

    test("an owner whose lease lapsed with no taker carries on", async () => {
      const run = await parked();
      const wake = await abandon(run, (_run, hang) => hang(), run.pay());
      await sleep(LEASE * 2);
      await wake();
      expect(run.fired).toHaveLength(1);
    });

    test("each claim has a higher fencing token", async () => {
      const guard = createGuard({ store: await open() });
      const id = randomUUID();
      const step = async (run) =>
        run.commit([run.state ?? [], await run.effect("a", (_key, { token }) => token)].flat());
      for (const _ of [1, 2, 3]) await guard.run(id, step);
      expect((await guard.read(id)).state).toEqual([1, 2, 3]);
    });

    test("an answer stays claimed if the work returns without a checkpoint", async () => {
      const { guard, id, question, pay } = await parked();
      await guard.resume(id, { question, answer: "yes" }, () => {});
      await refused(guard.resume(id, { question, answer: "no" }, pay()), "already-answered");
    });

    test("a run that waits cannot go on without its answer", async () => {
      const { guard, id, question, fired, pay } = await parked();
      await refused(guard.run(id, pay()), "bad-usage");
      expect(await guard.run(id, (run) => run.question)).toBe(question);
      expect(fired).toEqual([]);
    });

    test("a run that is forgotten starts afresh, with new keys", async () => {
      const guard = createGuard({ store: await open() });
      const id = randomUUID();
      const key = () => guard.run(id, (run) => run.effect("pay", (given) => given));
      const first = await key();
      expect(await key()).toBe(first);
      await guard.forget(id);
      expect(await key()).not.toBe(first);
    });
  });

  describe(`${name}: forks`, () => {
    test("a fork gets its own answer and key, and its retry is inert", async () => {
      const { guard, id, question, fired, pay } = await parked();
      await guard.resume(id, { question, answer: "yes" }, pay());
      const fork = { name: "what-if", question, answer: "no" };
      expect(await guard.fork(id, fork, pay())).toEqual({ step: 2, receipt: "receipt no" });
      await refused(guard.fork(id, fork, pay()), "duplicate");
      await refused(guard.fork(id, { ...fork, answer: "maybe" }, pay()), "fork-name-taken");
      expect(fired.map(({ answer }) => answer)).toEqual(["yes", "no"]);
      expect(fired[0].key).not.toBe(fired[1].key);
    });

    test("recovery finishes a fork that failed after its effect", async () => {
      const { guard, id, question, fired, pay } = await parked();
      await guard.resume(id, { question, answer: "yes" }, pay());
      const failing = async (run) => {
        await run.effect("pay", () => fired.push({ answer: run.answer }) && "receipt no");
        throw new Error("crash");
      };
      await expect(guard.fork(id, { name: "f", question, answer: "no" }, failing)).rejects.toThrow("crash");
      expect(await guard.run(id, pay())).toEqual({ step: 2, receipt: "receipt no" });
      expect(fired).toHaveLength(2);
    });
  });

  describe(`${name}: checkpoints`, () => {
    const schema = z.object({ step: z.number().max(2) });

    test.each([
      ["a Standard Schema", schema],
      ["a predicate", (state) => state.step <= 2],
      ["an asynchronous assertion", async (state) => void schema.parse(state)],
    ])("%s keeps invalid state out, and the answer that led to it is void", async (_kind, validate) => {
      const { guard, id, question } = await parked({ validate });
      const step = (run) => run.commit({ step: run.answer });
      await refused(guard.resume(id, { question, answer: 3 }, step), "invalid-state");
      expect(await guard.read(id)).toEqual({ state: { step: 1 }, question });
      await guard.resume(id, { question, answer: 2 }, step);
    });

    test("an answer that led to an effect stands, though the state after it is invalid", async () => {
      const { guard, id, question, pay } = await parked({ validate: (state) => state.step === 1 });
      await refused(guard.resume(id, { question, answer: "yes" }, pay()), "invalid-state");
      await refused(guard.resume(id, { question, answer: "no" }, pay()), "already-answered");
    });

    test("a commit may not overtake another", async () => {
      const guard = createGuard({ store: await open() });
      const id = randomUUID();
      await guard.run(id, (run) => Promise.all([run.commit(1), refused(run.commit(2), "out-of-order")]));
      expect((await guard.read(id)).state).toBe(1);
    });
  });

  describe(`${name}: effects`, () => {
    test.each([
      [{ happened: true, result: "by hand" }, "by hand", 1],
      [{ happened: false }, "receipt yes", 2],
    ])("after a crash in the window it is held until resolved as %j", async (resolution, receipt, attempts) => {
      const run = await parked();
      const { store, guard, id, question, fired, pay } = run;
      await abandon(run, inWindow(fired));
      await refused(
        whenFree(() => guard.run(id, pay())),
        "in-doubt",
      );
      await refused(
        guard.run(id, (next) => next.commit({ step: 2 })),
        "in-doubt",
      );
      await refused(guard.fork(id, { name: "f", question, answer: "no" }, pay()), "in-doubt");
      await refused(guard.forget(id), "in-doubt");
      const { key } = fired[0];
      expect(await run.openEffects()).toMatchObject([{ key, name: "pay", status: "in-doubt", attempts: 1 }]);

      await resolveEffect(store, key, resolution);
      await refused(resolveEffect(store, key, resolution), "bad-usage");
      expect(await guard.run(id, pay())).toEqual({ step: 2, receipt });
      expect(fired).toEqual(Array(attempts).fill({ key, answer: "yes" }));
      expect(await run.openEffects()).toEqual([]);
    });

    test("an idempotent effect is tried again under the same key", async () => {
      const run = await parked();
      const options = { idempotentFor: "1h" };
      await abandon(run, inWindow(run.fired, options));
      await whenFree(() => run.guard.run(run.id, run.pay(options)));
      expect(run.fired).toEqual([run.fired[0], run.fired[0]]);
    });

    test.each([
      ["its key would not outlast a lease", { idempotentFor: "10s" }, { idempotentFor: "10s" }],
      ["it was not idempotent when it first ran", {}, { idempotentFor: "1h" }],
      ["it is no longer idempotent", { idempotentFor: "1h" }, {}],
    ])("it is not tried again if %s", async (_why, first, second) => {
      const run = await parked();
      await abandon(run, inWindow(run.fired, first));
      await refused(
        whenFree(() => run.guard.run(run.id, run.pay(second))),
        "in-doubt",
      );
      expect(run.fired).toHaveLength(1);
    });

    test("a result that a replaced owner brings back settles the doubt", async () => {
      const run = await parked();
      const wake = await abandon(run, inWindow(run.fired));
      await refused(
        whenFree(() => run.guard.run(run.id, run.pay())),
        "in-doubt",
      );
      await refused(wake(), "lease-lost");
      expect(await run.guard.run(run.id, run.pay())).toEqual({ step: 2, receipt: "late" });
      expect(run.fired).toHaveLength(1);
    });

    test("a step that caught the doubt cannot finish, even once the effect is settled", async () => {
      const run = await parked();
      await abandon(run, inWindow(run.fired));
      const work = async (claimed) => {
        const { key } = await claimed.effect("pay", () => expect.unreachable()).catch((error) => error);
        await resolveEffect(run.store, key, { happened: false });
        await sleep(LEASE);
        await claimed.commit({ step: 2 });
      };
      await refused(
        whenFree(() => createGuard({ store: run.store, lease: LEASE }).run(run.id, work)),
        "in-doubt",
      );
    });

    test("an operator cannot settle an effect that is running", async () => {
      const { store, guard, id, question, openEffects } = await parked();
      const meddle = async (key) => {
        expect(await openEffects()).toMatchObject([{ status: "running" }]);
        await refused(resolveEffect(store, key, { happened: false }), "busy");
      };
      await guard.resume(id, { question, answer: "yes" }, (run) => run.effect("pay", meddle));
    });

    test("an error leaves the effect in doubt, and catching it does not let the run go on", async () => {
      const { guard, id, question } = await parked();
      const cause = new Error("timed out");
      const fire = vi.fn().mockRejectedValue(cause);
      const work = async (run) => {
        await expect(run.effect("pay", fire)).rejects.toMatchObject({ code: "in-doubt", cause });
        await refused(run.effect("pay", fire), "in-doubt");
        await run.commit({ step: 2 });
      };
      await refused(guard.resume(id, { question, answer: "yes" }, work), "in-doubt");
      expect(fire).toHaveBeenCalledOnce();
    });

    test("an error that proves nothing happened is thrown as it is, and leaves no doubt", async () => {
      const { guard, id, question, pay, openEffects } = await parked();
      const fail = (run) =>
        run.effect("pay", () => Promise.reject(new RangeError("refused")), { didNotHappen: () => true });
      await expect(guard.resume(id, { question, answer: "yes" }, fail)).rejects.toThrow(RangeError);
      expect(await openEffects()).toEqual([]);
      expect((await guard.run(id, pay())).receipt).toBe("receipt yes");
    });

    test("such an error says nothing of an earlier attempt", async () => {
      const { guard, id, question, openEffects } = await parked();
      const options = { idempotentFor: Number.POSITIVE_INFINITY, didNotHappen: (error) => error === "refused" };
      const fail = (error) => (run) => run.effect("pay", () => Promise.reject(error), options);
      await expect(guard.resume(id, { question, answer: "yes" }, fail("timed out"))).rejects.toBe("timed out");
      await expect(guard.run(id, fail("refused"))).rejects.toBe("refused");
      expect(await openEffects()).toMatchObject([{ status: "retryable", attempts: 2 }]);
    });

    test("parallel effects each fire once, and give the same on replay", async () => {
      const guard = createGuard({ store: await open() });
      const id = randomUUID();
      const fire = vi.fn(() => ({ at: new Date(0), gone: undefined }));
      const all = (run) => Promise.all(["a", "b", "c", "d"].map((each) => run.effect(each, fire)));
      const first = await guard.run(id, all);
      expect(first[0]).toStrictEqual({ at: "1970-01-01T00:00:00.000Z" });
      expect(await guard.run(id, all)).toStrictEqual(first);
      expect(new Set(fire.mock.calls.map(([key]) => key)).size).toBe(4);
      expect(fire).toHaveBeenCalledTimes(4);
    });

    test("while the store is down, no effect runs", async () => {
      const line = severable(await open());
      const work = (run) => {
        line.isCut = true;
        return run.effect("pay", () => expect.unreachable());
      };
      await refused(createGuard({ store: line.store }).run(randomUUID(), work), "store-unavailable");
    });

    test("a short outage does not lose a result", async () => {
      const line = severable(await open());
      const fire = () => {
        line.isCut = true;
        setTimeout(() => Object.assign(line, { isCut: false }), 50);
        return "paid";
      };
      expect(await createGuard({ store: line.store }).run(randomUUID(), (run) => run.effect("pay", fire))).toBe("paid");
    });
  });
}
