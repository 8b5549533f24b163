// A step that runs again, with no framework: what it is held to, and where no effect may begin.
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import {
  createGuard,
  effectKey,
  listEffects,
  listRuns,
  memoryStore,
  resolveEffect,
} from "../../../src/entries/guard.ts";
import { latch, refused, severable } from "./support.ts";

/** A guard, and a receiver that lists what it did. */
function shop(options = {}) {
  const store = memoryStore();
  const guard = createGuard({ store, replayWait: 20, ...options });
  const fired = [];
  const pay = (run, name, effectOptions) => run.effect(name, () => fired.push(name) && `${name} ok`, effectOptions);
  /** Does `work`, and fails before the step is committed. */
  const crashAfter = (work) =>
    expect(
      guard.run("r", async (run) => {
        await work(run);
        throw new Error("crash");
      }),
    ).rejects.toThrow("crash");
  const status = async () => (await listRuns(store))[0].status;
  return { store, guard, fired, pay, crashAfter, status, run: (work) => guard.run("r", work) };
}

const timeOut = () => Promise.reject(new Error("timed out"));
const decline = () => Promise.reject(Object.assign(new Error("declined"), { code: "card_declined" }));
const didNotHappen = (error) => error.code === "card_declined";

describe("a replay", () => {
  test("that comes to another effect stops before it fires, and shows both", async () => {
    const { fired, pay, crashAfter, run } = shop();
    await crashAfter((step) => pay(step, "card"));
    await expect(run((step) => pay(step, "bank"))).rejects.toMatchObject({
      code: "diverged",
      message: expect.stringMatching(/recorded: effect "card"\s+replayed: effect "bank"/),
    });
    expect(await run((step) => pay(step, "card"))).toBe("card ok");
    expect(fired).toEqual(["card"]);
  });

  test.each([
    ["commits", (step) => step.commit("not paid")],
    ["asks", (step) => step.ask("pay?")],
    ["returns", () => "not paid"],
  ])("that %s without a recorded effect diverges, and the run stays visible", async (_how, work) => {
    const { pay, crashAfter, run, status } = shop();
    await crashAfter((step) => pay(step, "card"));
    await refused(run(work), "diverged");
    expect(await status()).toBe("recoverable");
  });

  test("is not asked of work that only looks at a finished run", async () => {
    const { pay, run, status } = shop();
    await run((step) => pay(step, "card"));
    expect([await run(() => "looked"), await status()]).toEqual(["looked", "finished"]);
  });

  test("that catches the divergence can neither fire nor commit", async () => {
    const { fired, pay, crashAfter, run } = shop();
    await crashAfter((step) => pay(step, "card", { input: 10 }));
    const work = async (step) => {
      await refused(pay(step, "card", { input: 9000 }), "diverged");
      await refused(pay(step, "bank"), "diverged");
      await refused(step.commit("paid"), "diverged");
    };
    await refused(run(work), "diverged");
    expect(fired).toEqual(["card"]);
  });

  test.each([
    [{ to: "ann", amount: 9000 }, /recorded: .*"amount":10.*\s+replayed: .*"amount":9000/],
    [undefined, /replayed: .* input none/],
  ])("with the input %j in place of the recorded one diverges", async (input, message) => {
    const { pay, crashAfter, run } = shop();
    await crashAfter((step) => pay(step, "card", { input: { to: "ann", amount: 10 } }));
    await expect(run((step) => pay(step, "card", { input }))).rejects.toThrow(message);
    expect(await run((step) => pay(step, "card", { input: { amount: 10, to: "ann" } }))).toBe("card ok");
  });

  test("does not send an open key again with another input", async () => {
    const { fired, pay, run } = shop();
    const idempotentFor = "1h";
    await expect(run((step) => step.effect("card", timeOut, { input: 10, idempotentFor }))).rejects.toThrow("timed");
    await refused(
      run((step) => pay(step, "card", { input: 9000, idempotentFor })),
      "diverged",
    );
    expect(fired).toEqual([]);
  });

  test("is free of an effect that did not happen", async () => {
    const { store, fired, pay, run } = shop();
    const { key } = await run((step) => step.effect("card", timeOut, { input: 10 })).catch((error) => error);
    await resolveEffect(store, key, { happened: false });
    await run(async (step) => step.commit([await pay(step, "bank"), await pay(step, "card", { input: 5 })]));
    expect(fired).toEqual(["bank", "card"]);
  });

  test("may come to effects that run side by side in another order", async () => {
    const { fired, pay, crashAfter, run } = shop({ replayWait: "1min" });
    await crashAfter(async (step) => [await pay(step, "a"), await pay(step, "b")]);
    const late = (step, name, delay) => sleep(delay).then(() => pay(step, name));
    const results = await run((step) => Promise.all([late(step, "a", 20), late(step, "b", 10), pay(step, "c")]));
    expect([results, fired]).toEqual([
      ["a ok", "b ok", "c ok"],
      ["a", "b", "c"],
    ]);
  });

  test("takes the same fallback, though the declined card would now be accepted", async () => {
    const { fired, pay, crashAfter, run } = shop();
    const card = vi.fn().mockImplementationOnce(decline);
    const checkout = (step) => step.effect("card", card, { didNotHappen }).catch(() => pay(step, "bank"));
    await crashAfter(checkout);
    expect([await run(checkout), fired]).toEqual(["bank ok", ["bank"]]);
    expect(card).toHaveBeenCalledOnce();
  });
});

describe("no effect begins", () => {
  test.each([{}, { idempotentFor: "1h" }])("as a fallback for one in doubt, with %j", async (options) => {
    const { fired, pay, run } = shop();
    const checkout = (step) => step.effect("card", timeOut, options).catch(() => pay(step, "bank"));
    await refused(run(checkout), "in-doubt");
    await refused(run(checkout), "in-doubt");
    expect(fired).toEqual([]);
  });

  test("as a fallback for one whose record could not be read", async () => {
    const { store, fired, pay, crashAfter, run } = shop();
    await crashAfter((step) => pay(step, "card"));
    const line = severable(store);
    const checkout = (step) => {
      line.isCut = true;
      return pay(step, "card").catch(() => {
        line.isCut = false;
        return pay(step, "bank");
      });
    };
    await refused(createGuard({ store: line.store }).run("r", checkout), "store-unavailable");
    expect([await run((step) => pay(step, "card")), fired]).toEqual(["card ok", ["card"]]);
  });

  test("until the doubt is over, and then the step goes on", async () => {
    const { fired, pay, run } = shop();
    const card = vi.fn().mockImplementationOnce(timeOut);
    const charge = (step) => step.effect("card", card, { idempotentFor: "1h" });
    await run(async (step) => {
      await charge(step).catch(() => charge(step));
      await step.commit(await pay(step, "mail"));
    });
    expect([card.mock.calls[1][0], fired]).toEqual([card.mock.calls[0][0], ["mail"]]);
  });

  test("in work that has failed, while an effect in flight keeps the claim and is recorded", async () => {
    const { store, fired, pay, run } = shop({ replayWait: 1 });
    const [sent, answered] = [latch(), latch()];
    let rest: Promise<unknown>;
    const work = async (step) => {
      rest = step.effect("card", () => sent.open() ?? answered.opened).then(() => pay(step, "mail"));
      await sent.opened;
      throw new Error("gave up");
    };
    await expect(run(work)).rejects.toThrow("gave up");
    await refused(run(vi.fn()), "busy");
    expect(await listEffects(store)).toMatchObject([{ name: "card", status: "running" }]);
    answered.open();
    await expect(rest).rejects.toMatchObject({ code: expect.stringMatching(/step-ended|lease-lost/) });
    expect([await listEffects(store), fired]).toEqual([[], []]);
  });

  test("after its work has returned without awaiting it", async () => {
    const { store, fired, pay, run } = shop();
    let forgotten: Promise<unknown>;
    const work = (step) => {
      forgotten = pay(step, "card").catch((error) => error.code);
    };
    await expect(run(work)).rejects.toThrow(/Await every effect/);
    expect([await forgotten, fired, await listEffects(store)]).toEqual(["step-ended", [], []]);
  });
});

describe("once", () => {
  test("fires one name and key once, across checkpoints, calls and forks", async () => {
    const { guard, fired, pay, run } = shop();
    const charge = async (step) => step.commit(await pay(step, "card", { once: 7 }));
    const question = await run((step) => step.ask("pay?"));
    await guard.resume("r", { question, answer: "yes" }, (step) => charge(step).then(() => charge(step)));
    await run(charge);
    await guard.fork("r", { name: "again", question, answer: "yes" }, charge);
    expect([fired, (await guard.read("r")).state]).toEqual([["card"], "card ok"]);
  });

  test("tells names, keys and runs apart, and joins calls that run side by side", async () => {
    const { guard, fired, pay, run } = shop();
    const calls = ["card 1", "card 2", "card 1", "mail 1"].map((call) => call.split(" "));
    await run((step) => Promise.all(calls.map(([name, once]) => pay(step, name, { once }))));
    await guard.run("other", (step) => pay(step, "card", { once: "1" }));
    expect(fired).toEqual(["card", "card", "mail", "card"]);
  });

  test("refuses its key with another input", async () => {
    const { fired, pay, run } = shop();
    const charge = (input) => run(async (step) => step.commit(await pay(step, "card", { once: "o-1", input })));
    await charge(10);
    await refused(charge(9000), "diverged");
    expect(fired).toEqual(["card"]);
  });

  test("is not used up by an attempt that did not happen", async () => {
    const { fired, pay, run } = shop();
    await run(async (step) => {
      await step.commit(await step.effect("card", decline, { once: "o-1", didNotHappen }).catch(() => "declined"));
      await step.commit(await pay(step, "card", { once: "o-1" }));
    });
    expect(fired).toEqual(["card"]);
  });

  test.each([undefined, null, "", 1.5, {}])("may not be %j", (once) => {
    const { pay, run } = shop();
    return refused(
      run((step) => pay(step, "card", { once })),
      "bad-usage",
    );
  });
});

test("effectKey gives the key within an effect, and nowhere else", async () => {
  const [given, found] = await shop().run((step) =>
    step.effect("card", (key) => sleep(1).then(() => [key, effectKey()])),
  );
  expect(found).toBe(given);
  expect(effectKey).toThrow(/outside an effect/);
});

test.each([
  ["once a checkpoint has moved past the answer", (guard, work) => guard.resume("r", work.reply, work)],
  ["with no answer at all", (guard, work) => guard.run("other", work)],
])("invalid state %s leaves the run to be recovered", async (_when, call) => {
  const { store, guard, run } = shop({ validate: (state) => state !== "invalid" });
  const work = (step) => step.commit("approved").then(() => step.commit("invalid"));
  work.reply = { question: await run((step) => step.ask("pay?")), answer: "yes" };
  await refused(call(guard, work), "invalid-state");
  expect(await listRuns(store, { stuck: true })).toMatchObject([{ status: "recoverable" }]);
});
