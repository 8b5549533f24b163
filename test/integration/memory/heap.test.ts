import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

/** Searches an endless tree of states of 4 KiB, with a heap that holds about 30,000 of them. */
function outcomeOf(load) {
  const script = `
    import { checkSync, system } from "rmc";
    const loads = new Map();
    const fresh = (n) => new Array(500).fill(n);
    const remembered = (n) => loads.get(n) ?? loads.set(n, fresh(n)).get(n);
    const step = (label, n) => [label, { n, load: ${load}(n) }];
    const tree = system({ init: { n: 1 }, next: ({ n }) => [step("left", 2 * n), step("right", 2 * n + 1)] });
    const { verdict, stoppedBy } = checkSync(tree.invariant("positive", (s) => s.n > 0), { maxStates: 50_000 });
    console.log(verdict, stoppedBy);`;
  const flags = ["--max-old-space-size=128", "--input-type=module", "--eval", script];
  return spawnSync(process.execPath, flags, { encoding: "utf8" }).stdout;
}

test("a system's states take no room on the heap", () => {
  expect(outcomeOf("fresh")).toBe("inconclusive max-states\n");
});

test("a heap that is full of what the system itself holds on to is inconclusive", () => {
  expect(outcomeOf("remembered")).toBe("inconclusive max-memory\n");
});
