// The cache of transitions never changes a result.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { strictDeepEqual } from "fast-equals";
import Immutable from "immutable";
import { isEqual, memoize } from "lodash-es";
import { lruMemoize } from "reselect";
import { isMatching, P } from "ts-pattern";
import { describe, expect, test } from "vitest";
import { check, checkSync, model, t } from "../../../src/entries/index.ts";
import { scratch } from "../../support/files.ts";
import { evasive } from "./fixtures/evasive.mjs";

const stepsOf = (report) => report.properties.map(({ trace }) => trace?.steps.length);

test.each([
  ["lodash", memoize],
  ["reselect", lruMemoize],
])("a selector that %s memoises, used by a guard and by its action, hides no late violation", (_, remember) => {
  const inbox = (wrap) => {
    const unread = wrap((s) => s.mail.filter(Boolean).length > 0);
    return model({
      state: { day: t.int(0, 900), mail: t.array(t.bool, 2), missed: t.bool },
      init: { day: 0, mail: [false, false], missed: false },
    })
      .action("sleep", { when: (s) => s.day < 900, run: (s) => s.day++ })
      .action("letter", { run: (s) => (s.mail[0] = true) })
      .action("parcel", { when: (s) => s.day === 800, run: (s) => (s.mail[1] = true) })
      .action("read", {
        when: (s) => unread(s),
        run(s) {
          s.mail[0] = false;
          s.missed = unread(s);
        },
      })
      .invariant("all read", (s) => !s.missed);
  };
  const report = checkSync(inbox(remember));
  expect(stepsOf(report)).toEqual([802]);
  const plain = inbox((selector) => selector);
  expect(report).toEqual(checkSync(plain, { cache: false }));
});

describe.each([
  ["ts-pattern", (doors) => isMatching(P.record(P.string, true), doors)],
  ["Immutable.js", (doors) => Immutable.Map(doors).every((open) => open === true)],
  ["fast-equals", (doors) => strictDeepEqual(doors, { front: true, back: true })],
  ["lodash", (doors) => isEqual(doors, { front: true, back: true })],
  ["Reflect", (doors) => Reflect.ownKeys(doors).every((key) => doors[key] === true) && !Object.isFrozen(doors)],
])("%s sees a state as plain data", (_, allOpen) => {
  test.each([true, false])("with cache: %s", (cache) => {
    const house = model({
      state: { hour: t.int(0, 400), doors: t.record(["front", "back"], t.bool), late: t.bool },
      init: { hour: 0, doors: { front: false, back: false }, late: false },
    })
      .action("wait", { when: (s) => s.hour < 400, run: (s) => s.hour++ })
      .action("open", {
        each: { door: ["front", "back"] },
        when: (s, { door }) => !s.doors[door],
        run(s, { door }) {
          s.doors[door] = true;
          s.late = s.hour > 300;
        },
      })
      .invariant("no late draught", (s) => !allOpen(s.doors) || !s.late);
    expect(stepsOf(checkSync(house, { cache }))).toEqual([303]);
  });
});

describe.each(["first reuse", "late", "contradiction"])("code that reads a state unseen (%s)", (kind) => {
  const options = { params: { kind } };
  const expected = checkSync(evasive, { ...options, cache: false });

  test("gets the result of a plain search", () => {
    expect(stepsOf(expected)).toEqual([3001]);
    expect(checkSync(evasive, options)).toEqual(expected);
  });

  // Which states a thread audits is a race, so the fault shows over a stretch that spans many audits.
  test("on workers too", async () => {
    const params = { kind, from: 200, last: 1600 };
    const plain = checkSync(evasive, { params, cache: false });
    expect(await check(evasive, { params, workers: 2, tuning: { eagerWorkers: true } })).toEqual(plain);
  });
});

test("a search that was saved with a faulty cache is not carried on", async () => {
  const checkpoint = scratch();
  writeFileSync(join(checkpoint, "notes.txt"), "mine");
  const options = { params: { kind: "late" }, workers: 1 };
  const expected = checkSync(evasive, { params: options.params, cache: false });
  await check(evasive, { ...options, checkpoint, maxDepth: 1500 });
  expect(await check(evasive, { ...options, checkpoint })).toEqual(expected);
  expect(readdirSync(checkpoint)).toContain("notes.txt");
});

test("cache: false calls the model for every state, and the cache spares most calls", () => {
  const callsWith = (cache) => {
    let calls = 0;
    const grid = model({ state: { at: t.array(t.int(0, 29), 3) }, init: { at: [0, 0, 0] } })
      .action("move", { each: { i: [0, 1, 2] }, when: (s, { i }) => s.at[i] < 29, run: (s, { i }) => s.at[i]++ })
      .invariant("inside", (s) => ++calls > 0 && s.at[0] >= 0);
    expect(checkSync(grid, { cache }).states).toBe(27_000);
    return calls;
  };
  expect(callsWith(false)).toBeGreaterThanOrEqual(27_000);
  expect(callsWith(true)).toBeLessThan(2000);
});

test.each([true, false])("two guards that undo each other late in a search are an error, with cache: %s", (cache) => {
  const built = model({ state: { n: t.int(0, 900), pair: t.array(t.bool, 2) }, init: { n: 0, pair: [true, false] } })
    .action("up", { when: (s) => s.n < 900, run: (s) => s.n++ })
    .action("peek", { each: { i: [0, 1] }, when: (s, { i }) => s.n === 700 && s.pair.reverse()[i], run() {} });
  expect(() => checkSync(built, { cache })).toThrow(/guard of "peek\(0\)" changed the state/);
});

test("a write by sloppy-mode code in a property is an error, and is not lost", () => {
  const built = model({ state: { n: t.int(0, 1) }, init: { n: 0 } });
  const sloppy = new Function("s", "s.n = 1; return s.n === 0;");
  expect(() => checkSync(built.invariant("zero", sloppy))).toThrow(/"zero" changed the state/);
});
