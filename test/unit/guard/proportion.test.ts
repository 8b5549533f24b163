// What many effects side by side ask of the store, by count.
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { createGuard, memoryStore } from "../../../src/entries/guard.ts";
import { refused } from "./support.ts";

async function traffic(count, fire) {
  const store = memoryStore();
  const tally = { writes: 0, bytes: 0 };
  const write = (change) => {
    tally.writes++;
    tally.bytes += JSON.stringify(change).length;
    return store.write(change);
  };
  const indexes = Array.from({ length: count }, (_item, index) => index);
  const payroll = (send) => (run) => Promise.all(indexes.map((index) => run.effect(`pay ${index}`, () => send(index))));
  expect(await createGuard({ store: { ...store, write } }).run("r", payroll(fire))).toEqual(indexes);
  expect(
    await createGuard({ store }).run(
      "r",
      payroll(() => "again"),
    ),
  ).toEqual(indexes);
  return tally;
}

test("effects that begin and end together share their writes", async () => {
  expect((await traffic(1000, (index) => index)).writes).toBeLessThan(10);
});

test("ten times the effects write about ten times the bytes, even if they end one by one", async () => {
  let last = Promise.resolve();
  const inTurn = (index) => {
    last = last.then(() => nextTurn(index));
    return last;
  };
  const [few, many] = [await traffic(100, inTurn), await traffic(1000, inTurn)];
  expect(many.writes).toBeGreaterThan(1000);
  expect(many.bytes / few.bytes).toBeLessThan(11);
});

test("a batch that loses a race is decided again, on what the winner wrote", async () => {
  let now = 0;
  const store = memoryStore({ now: () => now });
  const fired = [];
  const payroll = (run) => Promise.all(["a", "b", "c"].map((name) => run.effect(name, () => fired.push(name) && name)));
  let hasRaced = false;
  const write = async (change) => {
    if (change.record.includes('"attempts"') && !hasRaced) {
      hasRaced = true;
      now = 60_000;
      await createGuard({ store }).run("r", payroll);
    }
    return store.write(change);
  };
  await refused(createGuard({ store: { ...store, write } }).run("r", payroll), "lease-lost");
  expect(fired).toEqual(["a", "b", "c"]);
});
