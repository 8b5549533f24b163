import { expect, test } from "vitest";
import { rmc } from "../../support/cli.ts";
import { project } from "../../support/models.ts";

const NOISY = `import { family, model, t } from "rmc"; import { threadId } from "node:worker_threads";
  console.log("noise on thread", threadId);
  export default family({ name: "m", params: { k: 1 }, build: () =>
    model({ state: { n: t.int(0, 1) }, init: { n: 0 } })
      .action("up", { run(s) { process.stdout.write("noise in a step\\n"); s.n = 1; } })
      .invariant("zero", (s) => s.n === 0) });`;

test.each([
  ["explore m.ts --json", /^\{\n.*\}\n$/s, "noise in a step"],
  ["explore m.ts --graph", /^digraph /, "noise in a step"],
  ["sweep m.ts --set k=1,2 --workers 1 --format csv", /^params.k,/, /noise on thread [1-9]/],
])("what a model prints stays out of %s", async (line, result, noise) => {
  const { stdout, stderr } = await rmc(line.split(" "), { cwd: project({ "m.ts": NOISY }) });
  expect(stdout).toMatch(result);
  expect(stdout).not.toContain("noise");
  expect(stderr).toMatch(noise);
});
