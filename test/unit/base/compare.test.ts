import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { List, OrderedMap, OrderedSet } from "immutable";
import { expect, test } from "vitest";
import { changesBetween, describeChanges } from "../../../src/base/compare.ts";
import { Hasher } from "../../../src/model/system/hasher.ts";

const long = (last) => [...Array(30).keys(), last];

test.each([
  ["a field", { a: 1, b: [1, 2] }, { a: 1, b: [1, 3] }, ["b[1] 2 → 3"]],
  ["an added item", { log: ["a"] }, { log: ["a", "b"] }, ['log + "b"']],
  ["members", new Set(["a", "b"]), new Set(["c", "b"]), ['− "a"', '+ "c"']],
  ["a second, equal member", new Set([{ n: 1 }]), new Set([{ n: 1 }, { n: 1 }]), ["+ {n: 1}"]],
  ["the type of a key", new Map([[1, "x"]]), new Map([["1", "x"]]), ['1 − "x"', '1 + "x"']],
  ["a field that turns up undefined", {}, { a: undefined }, ["a + undefined"]],
  ["the order of an ordered set", OrderedSet([1, 2]), OrderedSet([2, 1]), ["{1, 2} → {2, 1}"]],
  ["nothing but order", { s: new Set([1, 2]), t: 0 }, { t: 0, s: new Set([2, 1]) }, ["nothing changes"]],
])("a change of %s is told", (_, before, after, phrases) => {
  expect(describeChanges(before, after)).toEqual(phrases);
});

test.each([
  ["keys that are shown alike", new Map([[long(1), 0]]), new Map([[long(2), 0]])],
  ["the order of an ordered map", OrderedMap({ a: 1, b: 2 }), OrderedMap({ b: 2, a: 1 })],
  ["the kind of a list", List([1]), [1]],
])("a change in %s is not lost", (_, before, after) => {
  expect(changesBetween({ at: before }, { at: after })).not.toEqual([]);
});

test("there is a change exactly when Node's own comparison sees one", () => {
  const { value } = fc.letrec((tie) => {
    const few = (of) => fc.array(of, { maxLength: 2 });
    const scalar = fc.constantFrom(0, 1, "0", "1", null, undefined, 1n);
    const pairs = (key) => few(fc.tuple(key, tie("value")));
    const containers = [
      few(tie("value")),
      few(tie("value")).map((members) => new Set(members)),
      pairs(tie("value")).map((entries) => new Map(entries)),
      pairs(fc.constantFrom("a", "b")).map(Object.fromEntries),
    ];
    return { value: fc.oneof({ maxDepth: 2 }, scalar, ...containers) };
  });
  const agrees = (one, other) => (changesBetween(one, other).length === 0) === isDeepStrictEqual(one, other);
  fc.assert(fc.property(value, value, agrees), { seed: 1, numRuns: 3000 });
});

test("states that differ little get fingerprints that collide no more than chance would have it", () => {
  const hasher = new Hasher();
  const halves = [new Set(), new Set()];
  const count = 2 ** 17;
  for (let n = 0; n < count; n++) {
    hasher.hash([n & 63, (n >> 6) & 63, "tail".repeat(n >> 16), (n >> 12) & 15]);
    for (const [half, seen] of halves.entries()) seen.add(half === 0 ? hasher.a : hasher.b);
  }
  // By the birthday bound, 2^17 values of 32 bits have two collisions on average.
  for (const { size } of halves) expect(count - size).toBeLessThan(10);
});
