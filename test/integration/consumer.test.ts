import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root, scratch } from "../support/files.ts";
import { project } from "../support/models.ts";
import { run } from "../support/programs.ts";

const TEST = `
import * as fc from "fast-check";
import { check, checkSync, contract } from "rmc";
import { contractConfigurations, traces } from "rmc/fast-check";
import "rmc/vitest";
import { expect, test } from "vitest";
import payment from "./examples/payment.ts";
import { testRunner } from "./examples/runner/driver.ts";
import { BuggyRunner } from "./examples/runner/runner.ts";

test("models", async () => {
  expect(await check(contract, { faults: ["replay-on-crash"] })).toViolate("EO", { steps: 3 });
  expect(await check("examples/reducer.ts")).toHold();
  expect(checkSync(payment, { faults: ["fresh-key"] })).toViolate("charged at most once");
  expect(await testRunner(BuggyRunner)).toViolate();
  await expect(check("broken.ts")).rejects.toThrow(/broken\\.ts:3:/);
});

test("properties", () => {
  fc.assert(fc.property(traces(payment), ({ steps }) => steps.every(({ state }) => state.charges <= 1)));
  fc.assert(fc.property(contractConfigurations({ faults: [] }), (options) => checkSync(contract, options).complete));
});
`;

const BROKEN = `import { model, t } from "rmc";
const zero: number = 0;
export default model({ state: { n: t.int(0, 0) }, init: { n: zero } }).action("up", { run: (s) => s.n++ });
`;

/** `npm pack` runs `prepare`, which would rebuild dist under the other tests, so it packs a copy with no scripts. */
function pack() {
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const copy = scratch();
  for (const name of manifest.files.filter((entry) => !entry.startsWith("!"))) {
    cpSync(join(root, name), join(copy, name), { recursive: true });
  }
  writeFileSync(join(copy, "package.json"), JSON.stringify(manifest));
  return {
    manifest,
    tarball: join(copy, execFileSync("npm", ["pack", "--silent"], { cwd: copy, encoding: "utf8" }).trim()),
  };
}

test("a project that installs the tarball type-checks, passes its own tests and runs the command", async () => {
  const { manifest, tarball } = pack();
  const tools = ["vitest", "fast-check", "typescript", "@types/node"].map(
    (name) => `${name}@${manifest.devDependencies[name]}`,
  );
  const compilerOptions = { target: "es2023", module: "nodenext", types: ["node"], strict: true, noEmit: true };
  const cwd = project({
    "package.json": '{ "name": "consumer", "private": true, "type": "module" }',
    "tsconfig.json": JSON.stringify({ compilerOptions: { ...compilerOptions, allowImportingTsExtensions: true } }),
    "models.test.ts": TEST,
    "broken.ts": BROKEN,
  });
  const npm = (...args) => run("npm", args, { cwd });
  const succeeded = { code: 0, output: expect.any(String) };
  expect(await npm("install", "--no-audit", "--no-fund", "--prefer-offline", tarball, ...tools)).toEqual(succeeded);
  cpSync(join(cwd, "node_modules/rmc/examples"), join(cwd, "examples"), { recursive: true });
  copyFileSync(join(root, "test/cli/types/fixtures/mistakes.ts"), join(cwd, "mistakes.ts"));

  const exec = (...args) => npm("exec", "--no", "--", ...args);
  expect(await exec("tsc")).toEqual({ code: 0, output: "" });
  expect(await exec("vitest", "run", "--testTimeout=100000")).toEqual({
    code: 0,
    output: expect.stringContaining("2 passed"),
  });
  const explored = await exec("rmc", "explore", "examples/peterson.ts", "--fault", "reordered");
  expect(explored).toEqual({ code: 1, output: expect.stringContaining("✗ mutual exclusion") });
});
