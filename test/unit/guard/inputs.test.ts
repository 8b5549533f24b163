// Inputs that are delivered more than once, with no framework.
import { expect, test, vi } from "vitest";
import { createGuard, listRuns, memoryStore } from "../../../src/entries/guard.ts";
import { refused } from "./support.ts";

/** An account that is charged for each input, and keeps the total. */
function account(options = {}) {
  const store = memoryStore();
  const guard = createGuard({ store, ...options });
  const charges = [];
  const charge = (run) => run.effect("charge", () => charges.push(run.input.amount));
  const work = async (run) => {
    await charge(run);
    await run.commit((run.state ?? 0) + run.input.amount);
    return run.state;
  };
  const send = (amount, input_id, given = work) => guard.send("ann", { input: { amount }, input_id }, given);
  return { store, guard, charges, charge, work, send };
}

const crash = () => Promise.reject(new Error("crash"));

test("an input with an id is carried out once, however late its copy comes", async () => {
  const { charges, send } = account();
  await send(10, "m1");
  await refused(send(10, "m1"), "duplicate");
  await send(10, 2);
  expect(await send(5, "m3")).toBe(25);
  for (const id of ["m1", "2", "m3"]) await refused(send(99, id), "duplicate");
  expect(charges).toEqual([10, 10, 5]);
});

test("without an id, an input equal to one that fired an effect is a duplicate", async () => {
  const { guard, charges, work } = account();
  const send = (input) => guard.send("ann", { input }, work);
  await send({ amount: 10, to: "shop" });
  await refused(send({ to: "shop", amount: 10 }), "duplicate");
  await send({ amount: 5 });
  await refused(send({ amount: 10, to: "shop" }), "duplicate");
  expect(charges).toEqual([10, 5]);
});

test("an equal input is new if the first fired nothing, unless it has the same id", async () => {
  const { send } = account();
  const count = async (run) => (await run.commit((run.state ?? 0) + 1)) ?? run.state;
  expect([await send(1, undefined, count), await send(1, undefined, count), await send(1, "m", count)]).toEqual([
    1, 2, 3,
  ]);
  await refused(send(1, "m", count), "duplicate");
});

test.each([
  ["a copy", ({ send }) => send(99, "m1")],
  ["recovery", ({ guard, work }) => guard.run("ann", work)],
])("%s finishes a turn that failed, with the input that was claimed", async (_who, finish) => {
  for (const hasCharged of [false, true]) {
    const ann = account();
    await expect(ann.send(10, "m1", async (run) => crash(hasCharged && (await ann.charge(run))))).rejects.toThrow();
    expect([await finish(ann), ann.charges]).toEqual([10, [10]]);
    await refused(ann.send(10, "m1"), "duplicate");
  }
});

test("an input that failed before it did anything gives way, and is new when it comes again", async () => {
  const { charges, send } = account();
  await expect(send(10, "m1", crash)).rejects.toThrow("crash");
  await send(5, "m2");
  expect([await send(10, "m1"), charges]).toEqual([15, [5, 10]]);
});

test.each([
  ["has fired an effect", (run, charge) => charge(run).then(crash)],
  ["has committed", (run) => run.commit(0).then(crash)],
  ["waits on a question", (run) => run.ask(0)],
])("a new input is refused while the last turn %s and is not over", async (_what, first) => {
  const { charge, send } = account();
  await send(10, "m1", (run) => first(run, charge)).catch(() => {});
  await refused(send(5, "m2", expect.unreachable), "unfinished");
});

test("a copy of an input whose turn waits is a duplicate, and a refused input is not spent", async () => {
  const { guard, send } = account();
  const question = await send(10, "m1", (run) => run.ask(0));
  await refused(send(10, "m1"), "duplicate");
  await refused(send(5, "m2"), "unfinished");
  await guard.resume("ann", { question, answer: "no" }, (run) => run.commit(0));
  expect(await send(5, "m2")).toBe(5);
});

test("work that commits nothing still ends its turn, so the next input has new effects", async () => {
  const { store, guard, charges, charge, send } = account({ validate: expect.unreachable });
  for (const id of ["m1", "m2"]) await send(10, id, charge);
  await refused(send(10, "m1", charge), "duplicate");
  expect([charges, await guard.read("ann"), await listRuns(store, { stuck: true })]).toEqual([[10, 10], {}, []]);
});

test("an input that fired is still known after a fork has left its step", async () => {
  const { guard, charge, send } = account();
  const question = await guard.run("ann", (run) => run.ask(0));
  await guard.resume("ann", { question, answer: "yes" }, (run) => run.commit(0));
  await expect(send(10, "m1", (run) => charge(run).then(crash))).rejects.toThrow("crash");
  await guard.fork("ann", { name: "back", question, answer: "no" }, (run) => run.commit(0));
  await refused(send(10, "m1"), "duplicate");
});

test("an input that only gave invalid state is void", async () => {
  const { store, send } = account({ validate: (total) => total >= 0 });
  const set = (run) => run.commit(run.input.amount);
  await refused(send(-1, "m1", set), "invalid-state");
  expect(await listRuns(store, { stuck: true })).toEqual([]);
  await send(1, "m1", set);
});

test.each([
  [{ input: 1, id: "m1" }, /Did you mean "input_id"/],
  [{ input: 1, input_id: "" }, /input_id must be/],
  [{ input_id: "m1" }, /An input must be JSON/],
])("send refuses %j", (message, error) => expect(account().guard.send("ann", message, vi.fn())).rejects.toThrow(error));
