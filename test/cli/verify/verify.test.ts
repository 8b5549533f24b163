import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { toProfile } from "../../../src/tools/conform/profile.ts";
import { verify } from "../../../src/tools/library.ts";
import { rmc } from "../../support/cli.ts";
import { root, scratch } from "../../support/files.ts";

const example = (name) => join(root, "examples/workflows", `${name}.yaml`);
const RACE = example("two-workers");

describe("the command", () => {
  test("tells a race in lanes, and prints fixes that pass when they are run", async () => {
    const { code, stdout } = await rmc(["verify", "examples/workflows/two-workers.yaml", "--suggest"]);
    expect(code).toBe(1);
    expect(stdout).toContain("│   ●   worker 2 reads the approval before worker 1 records pay");
    const fixed = await rmc(/Verified in \d+ states: rmc (.*)/.exec(stdout)[1].split(" "));
    expect(fixed.code).toBe(0);
    expect(fixed.stdout).toContain(
      "2 workers, no crash, no freeze, the start delivered once, each answer delivered up to 2 times",
    );
  });

  test("exports a sequence diagram", async () => {
    const { code, stdout } = await rmc(["verify", RACE, "--format", "mermaid", "--set", "runtime.workers=3"]);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /^sequenceDiagram\n.*participant W3 as worker 3\n.*W1->>R: fires pay\n.*W2->>R: fires pay again\n/s,
    );
  });

  test("exits 3 when cut short, and 2 on a bad file", async () => {
    expect((await rmc(["verify", RACE, "--max-depth", "2"])).code).toBe(3);
    const cwd = scratch();
    writeFileSync(join(cwd, "a.yaml"), "steps:\n  - id: pay\n    efect: keyed\n");
    const { code, stdout, stderr } = await rmc(["verify", "a.yaml"], { cwd });
    expect([code, stdout]).toEqual([2, ""]);
    expect(stderr).toContain('a.yaml, line 3: Unknown key "efect". Did you mean "effect"?');
  });

  test("a profile wins over the file, and --set over the profile", async () => {
    const profile = join(scratch(), "runtime.json");
    writeFileSync(
      profile,
      JSON.stringify(
        toProfile({ framework: "toy", versions: {}, probes: [] }, { claim: "read-path", reenters: false }),
      ),
    );
    const { code, stdout } = await rmc([
      "verify",
      RACE,
      "--runtime",
      profile,
      "--set",
      "runtime.reenters=TRUE",
      "--json",
    ]);
    const { workflow, bounds } = JSON.parse(stdout);
    expect([code, workflow.runtime]).toMatchObject([0, { workers: 2, claim: "read-path", reenters: true }]);
    expect(bounds.at(-1)).toContain("only assumed: durability, recovery, inDoubt");
    await expect(verify(RACE, { runtime: RACE })).rejects.toThrow(/not a runtime profile/);
  });

  test.each(["workflow.yaml", "flow.json"])("rmc init writes %s once, and it can be verified", async (file) => {
    const cwd = scratch();
    expect((await rmc(["init", file], { cwd })).code).toBe(0);
    expect((await verify(join(cwd, file))).steps.map(({ verdict }) => verdict)).toEqual([
      "holds",
      "violated",
      "violated",
    ]);
    writeFileSync(join(cwd, file), "mine");
    expect((await rmc(["init", file], { cwd })).code).toBe(2);
    expect(readFileSync(join(cwd, file), "utf8")).toBe("mine");
  });
});
