import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rmc } from "../support/cli.ts";
import { root, scratch } from "../support/files.ts";
import { tsc } from "../support/programs.ts";

/** Makes the change that the starter's comment asks for. */
const fixed = (text) => text.replace(/change the next line to: (.*)\n.*/, "\n$1");

test.each(["scenario.ts", "pay.mts", "pay.js", "pay.mjs"])(
  "%s charges twice where nothing is installed, and holds with the fix that it states",
  async (file) => {
    const cwd = scratch();
    const written = await rmc(["init", "--scenario", ...(file === "scenario.ts" ? [] : [file])], { cwd });
    expect(written).toMatchObject({ code: 0, stdout: expect.stringContaining(`rmc explore ${file}`) });

    const broken = await rmc(["explore", file], { cwd });
    expect(broken).toMatchObject({ code: 1, stderr: "" });
    expect(broken.stdout).toContain("Violated: charged at most once.");
    expect(broken.stdout.match(/card\.charge\(/g)).toHaveLength(2);

    writeFileSync(join(cwd, file), fixed(readFileSync(join(cwd, file), "utf8")));
    expect(await rmc(["explore", file, "--strict"], { cwd })).toMatchObject({ code: 0, stderr: "" });
  },
);

test("the starter type-checks, with and without its fix", async () => {
  const cwd = scratch();
  await rmc(["init", "--scenario"], { cwd });
  writeFileSync(join(cwd, "fixed.ts"), fixed(readFileSync(join(cwd, "scenario.ts"), "utf8")));
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(root, join(cwd, "node_modules/rmc"));
  const compilerOptions = { strict: true, module: "nodenext", noEmit: true, skipLibCheck: true };
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  expect(await tsc(cwd)).toEqual({ code: 0, output: "" });
});

test("it never overwrites a file", async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, "scenario.ts"), "mine");
  const { code, stderr } = await rmc(["init", "--scenario"], { cwd });
  expect([code, readFileSync(join(cwd, "scenario.ts"), "utf8")]).toEqual([2, "mine"]);
  expect(stderr).toContain("it already exists");
});

test.each([
  [["--scenario", "pay.yaml"], "must end in .ts or .mts, or for plain JavaScript .js or .mjs"],
  [["--scenario", "pay"], "must end in .ts"],
  [["pay.ts"], "For a scenario, add --scenario."],
])("rmc init %j is refused, and writes nothing", async (args, message) => {
  const cwd = scratch();
  expect(await rmc(["init", ...args], { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(readdirSync(cwd)).toEqual([]);
});
