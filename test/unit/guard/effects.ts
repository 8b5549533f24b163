// What becomes of an effect through crashes, errors and outages, on every store.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { createGuard, resolveEffect } from "../../../src/entries/guard.ts";
import { LEASE, refused, runsOn, severable, whenFree } from "./support.ts";

const inWindow = (fired, options) => (run, hang) =>
  run.effect("pay", (key) => fired.push({ key, answer: run.answer }) && hang().then(() => "late"), options);

export function effectsSuite(name, open) {
  const { parked, abandon } = runsOn(open);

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
