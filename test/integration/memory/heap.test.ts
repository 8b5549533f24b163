import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";

describe("memory", () => {
  test("a full heap is inconclusive too", () => {
    const script = `
      import { checkSync, system } from "rmc";
      const step = (label, n) => [label, { n, load: new Array(500).fill(n) }];
      const tree = system({ init: { n: 1 }, next: ({ n }) => [step("left", 2 * n), step("right", 2 * n + 1)] });
      const { verdict, stoppedBy } = checkSync(tree.invariant("positive", (s) => s.n > 0));
      console.log(verdict, stoppedBy);`;
    const flags = ["--max-old-space-size=128", "--input-type=module", "--eval", script];
    expect(spawnSync(process.execPath, flags, { encoding: "utf8" }).stdout).toBe("inconclusive max-memory\n");
  });
});
