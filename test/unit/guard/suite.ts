// What the guard must do on every store. `open` gives a store on one database; two of them share it.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { createGuard } from "../../../src/entries/guard.ts";
import { effectsSuite } from "./effects.ts";
import { LEASE, refused, runsOn, whenFree } from "./support.ts";

export { latch, refused, whenFree } from "./support.ts";

export function storeSuite(name, open) {
  const { parked, abandon } = runsOn(open);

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

  effectsSuite(name, open);
}
