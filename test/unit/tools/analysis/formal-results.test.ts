import { expect, test } from "vitest";
import { countSatisfying } from "../../../../properties/inductive.ts";
import { contract } from "../../../../src/entries/index.ts";
import { induct } from "../../../../src/tools/analysis/induction.ts";

const boundsOf = ([tasks, gate, values, resumes, crashes, strays]) => ({
  tasks,
  gate,
  values,
  resumes,
  crashes,
  strays,
});

// The counts are from the paper's artifact.
test.each([
  [[3, 2, 2, 2, 1, 1], 8_610],
  [[4, 3, 2, 2, 2, 1], 450_926],
  [[3, 2, 3, 3, 1, 2], 97_800],
])("the invariant is inductive at %j, over %i states", (bounds, states) => {
  expect(induct({ params: boundsOf(bounds) })).toMatchObject({ verdict: "holds", states, bounded: true });
  expect(countSatisfying(boundsOf(bounds))).toBe(states);
});

test.each(Object.keys(contract.faults))("%s breaks the induction in one step", (fault) => {
  const [initial, preserved, sufficient] = induct({ preset: "tiny", faults: [fault] }).obligations;
  expect([initial.verdict, preserved.verdict, sufficient.verdict]).toEqual(["holds", "violated", "holds"]);
  expect(preserved.trace.steps).toHaveLength(1);
});
