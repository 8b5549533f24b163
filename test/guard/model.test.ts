import { expect, test } from "vitest";
import guard from "../../models/guard/index.ts";
import { checkSync } from "../../src/index.ts";

test("the shipped core is safe, and an answered run finishes", () => {
  const report = checkSync(guard);
  expect(report).toMatchObject({ verdict: "holds", complete: true });
  expect(report.properties.filter((property) => property.vacuous)).toEqual([]);
});

/** Each safeguard, the property that rests on it, and the smallest world that shows it. */
const SAFEGUARDS = [
  ["no-claim", "one-owner", {}],
  ["recovery-ungated", "one-owner", {}],
  ["lease-never-ends", "finishes", { crashes: 1 }],
  ["no-fence", "one-owner", { freezes: 1 }],
  ["forgets-answer", "one-answer", { crashes: 1 }],
  ["no-replay", "no-repeat", { crashes: 1 }],
  ["retries-in-doubt", "no-repeat", { crashes: 1 }],
  ["trusts-old-key", "no-repeat", { crashes: 1 }],
  ["commits-in-doubt", "no-skip", { crashes: 1 }],
  ["no-anchor", "no-repeat", { freezes: 1 }],
  ["forgets-fork", "one-fork", { fork: true }],
  ["fork-not-anchored", "finishes", { fork: true, crashes: 1 }],
];

test("every fault is listed here", () => {
  expect(SAFEGUARDS.map(([fault]) => fault)).toEqual(Object.keys(guard.faults));
});

test.each(SAFEGUARDS)("%s breaks %s", (fault, id, world) => {
  const params = { crashes: 0, freezes: 0, fork: false, ...world };
  const { properties } = checkSync(guard, { faults: [fault], params, properties: [id], bail: true });
  expect(properties.find((property) => property.id === id)).toMatchObject({
    verdict: "violated",
    trace: expect.anything(),
  });
});
