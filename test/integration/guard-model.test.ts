import { expect, test } from "vitest";
import guard from "../../models/guard/index.ts";
import { checkSync } from "../../src/entries/index.ts";

test("the shipped core is safe, and an answered run finishes", () => {
  const report = checkSync(guard);
  expect(report).toMatchObject({ verdict: "holds", complete: true });
  expect(report.warnings).toEqual([]);
  expect(report.properties.filter((property) => property.vacuous)).toEqual([]);
});

/** By scene: each safeguard, the property that rests on it, and the smallest world that shows it. */
const SCENES = {
  claims: [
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
  ],
  inputs: [
    ["forgets-input", "no-repeat", {}],
    ["forgets-fired", "no-repeat", {}],
    ["ignores-input-id", "no-false-alarm", {}],
    ["spends-unapplied", "no-false-alarm", { crashes: 1 }],
    ["once-per-step", "no-repeat", {}],
    ["guesses-question", "approved", {}],
    ["recovery-passes", "approved", {}],
    ["input-drops-answer", "no-drop", { crashes: 1 }],
    ["input-drops-pass", "no-drop", { crashes: 1 }],
    ["pass-joins-input", "no-drop", { crashes: 1 }],
    ["edit-drops-answer", "no-drop", { crashes: 1 }],
    ["prunes-unfinished", "no-drop", { crashes: 1 }],
    ["prune-frees-id", "no-repeat", {}],
  ],
  replay: [
    ["ignores-record", "no-repeat", { crashes: 1 }],
    ["ignores-input", "no-skip", { crashes: 1 }],
    ["ends-short", "no-skip", { crashes: 1 }],
    ["ignores-question", "approved", {}],
    ["acts-unanswered", "approved", {}],
    ["acts-beside-doubt", "no-repeat", { crashes: 1 }],
    ["acts-after-end", "no-repeat", { freezes: 1 }],
    ["order-matters", "no-false-alarm", { crashes: 1 }],
  ],
};

const SAFEGUARDS = Object.entries(SCENES).flatMap(([scene, rows]) =>
  rows.map(([fault, id, world]) => [fault, id, { scene, ...world }]),
);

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
