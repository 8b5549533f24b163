// The counts are TLC's, from the manifests of tlaplus/Examples. test/cli/examples.test.ts has the large ones.
import { expect, test } from "vitest";
import allocator from "../../../examples/specs/allocator.ts";
import twoPhase, { transactionCommit } from "../../../examples/specs/two-phase.ts";
import { checkSync } from "../../../src/entries/index.ts";
import { checked } from "./support.ts";

test("TwoPhase refines TCommit", () => {
  expect(checked(twoPhase)).toMatchObject({ verdict: "holds", states: 288, depth: 10 });
  expect(checkSync(transactionCommit)).toMatchObject({ verdict: "holds", states: 34 });
});

test("SimpleAllocator needs its allocator to be strongly fair to each client", () => {
  expect(checked(allocator)).toMatchObject({ verdict: "holds", states: 400, warnings: [] });
  const { properties } = checkSync(allocator, { faults: ["weak-allocator"] });
  expect(properties.map(({ verdict }) => verdict)).toEqual(["holds", "holds", "violated", "violated"]);
  expect(properties[2].args).toEqual({ c: "c1", r: "r1" });
  expect(properties[2].fairness.join("\n")).toMatch(/group of Allocate for c "c1" is weakly fair, but is disabled/);
});
