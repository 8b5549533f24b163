// A system's states are copied off the heap and back. Its code must not be able to tell.
import Immutable from "immutable";
import { describe, expect, test } from "vitest";
import { check, checkSync, system } from "../../../src/entries/index.ts";
import { effort } from "../../support/effort.ts";
import { scratch } from "../../support/files.ts";
import { funnel, live, PARTS, specFor } from "./fixtures/systems.mjs";

function keyOf(value) {
  if (typeof value !== "object" || value === null) return `${typeof value} ${String(value)}`;
  if (Immutable.isImmutable(value)) return keyOf(value.toJSON());
  if (Array.isArray(value)) return `[${Array.from(value, keyOf)}]`;
  return `{${[...(Symbol.iterator in value ? value : Object.entries(value))].map(keyOf).sort()}}`;
}

/** It keeps the very objects that `next` gave. */
function naive({ init, next }) {
  const found = new Map([[keyOf(init), init]]);
  const coverage = {};
  for (const state of found.values()) {
    for (const [label, successor] of next(state)) {
      coverage[label] = (coverage[label] ?? 0) + 1;
      if (!found.has(keyOf(successor))) found.set(keyOf(successor), successor);
    }
  }
  return { states: found.size, coverage };
}

const textOf = (report) => JSON.stringify(report, (_, value) => (typeof value === "bigint" ? `${value}n` : value));
const THREADED = effort(["constants"], Object.keys(PARTS).slice(0, 6));

describe.each(Object.keys(PARTS))("with %s", (part) => {
  test("a search finds what one on live objects does", () => {
    expect(checkSync(live, { params: { part, size: 2 } })).toMatchObject(naive(specFor(part, 2)));
  });

  test.runIf(THREADED.includes(part))("and gives the same report on threads, and after it has been saved", async () => {
    const params = { part, size: 10 };
    const alone = checkSync(live, { params });
    expect(alone).toMatchObject(naive(specFor(part, 10)));
    expect(alone.states).toBeGreaterThan(2500);
    expect(alone.properties.map(({ verdict }) => verdict)).toEqual(["violated", "holds", "violated"]);
    const options = { params, workers: 2, tuning: { eagerWorkers: true }, checkpoint: scratch() };
    expect(await check(live, { ...options, maxDepth: 24 })).toMatchObject({ stoppedBy: "max-depth" });
    expect(textOf(await check(live, options))).toBe(textOf(alone));
  });
});

test("a dependence on order is an error on threads too, and after a save", async () => {
  const error = /"serve" gave different results/;
  await expect(check(funnel, { workers: 3, tuning: { eagerWorkers: true } })).rejects.toThrow(error);
  for (const maxDepth of [3, 4]) {
    const options = { params: { width: 2 }, checkpoint: scratch() };
    await check(funnel, { ...options, maxDepth });
    await expect(check(funnel, options)).rejects.toThrow(error);
  }
});

test("a constant that is changed while no state holds it is not taken for what it was", () => {
  const defaults = { admin: false };
  const next = (s) => {
    if (s.n < 9) return [["up", { n: s.n + 1, user: null }]];
    return [["again", { n: 0, user: Object.assign(defaults, { admin: true }) }]];
  };
  const built = system({ init: { n: 0, user: defaults }, next }).invariant("no admin", (s) => !s.user?.admin);
  expect(() => checkSync(built)).toThrow(/An initial state was changed/);
});

test("a save from before a system was edited is refused", async () => {
  const checkpoint = scratch();
  const counter = (by) => system({ init: { n: 0 }, next: ({ n }) => [["up", { n: n < 40 ? n + 1 : n + by }]] });
  await check(counter(1), { checkpoint, maxDepth: 60 });
  await expect(check(counter(2), { checkpoint, maxDepth: 70 })).rejects.toThrow(/before the model was edited/);
});

test("a part that many states share is noticed when one of them changes it", () => {
  const next = (s) => {
    if (s.n === 900) s.box.items[0].tag = "changed";
    return [["up", { n: s.n + 1, box: s.box ?? { items: [{ tag: "new" }] } }]];
  };
  expect(() => checkSync(system({ init: { n: 0, box: null }, next }), { maxDepth: 1000 })).toThrow(/changed the state/);
});
