// The ways in which people get rmc: a clone, a tarball and a git URL.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { root, scratch } from "../../support/files.ts";

const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD|FORCE_COLOR)/.test(name)),
);
const run = (cwd, command, ...args) => spawnSync(command, args, { cwd, env, encoding: "utf8" });
function succeed(...call) {
  const { status, stdout, stderr } = run(...call);
  expect(status, stderr).toBe(0);
  return stdout;
}

// A repository of the working tree's files, so that nothing here builds over the dist that other tests are using.
const clone = mkdtempSync(join(tmpdir(), "rmc-clone-"));
afterAll(() => rmSync(clone, { recursive: true, force: true }));
beforeAll(() => {
  const files = succeed(root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\0").filter(Boolean)) cpSync(join(root, file), join(clone, file));
  succeed(clone, "git", "init", "-q");
  succeed(clone, "git", "add", ".");
  succeed(clone, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "test");
});

function expectToRunOnWorkers(specifier) {
  const project = scratch();
  writeFileSync(join(project, "package.json"), '{ "type": "module", "private": true }');
  succeed(project, "npm", "install", specifier);
  const cli = run(project, "npx", "--no", "rmc", "explore", "--fault", "replay-on-crash");
  expect(cli).toMatchObject({ status: 1, stdout: expect.stringContaining("Violated: PC, EO, CO.") });
  const script = `import { check, contract } from "rmc";
    let threads = 0;
    const onProgress = (now) => { threads = Math.max(threads, now.threads); };
    const { states } = await check(contract, { preset: "paper", liveness: false, workers: 2, onProgress });
    console.log(JSON.stringify({ states, threads }));`;
  expect(JSON.parse(succeed(project, "node", "--input-type=module", "-e", script))).toEqual({
    states: 7_435_360,
    threads: 2,
  });
}

test("npm start sets a fresh clone up, and passes on its arguments and exit code", () => {
  expect(succeed(clone, "npm", "start")).toMatch(/Violated: PC, EO, CO\..*Try next/s);
  expect(run(clone, "npm", "start", "--", "explore", "--max-depth", "1").status).toBe(3);
  expect(JSON.parse(succeed(clone, "npm", "start", "-s", "--", "explore", "--json")).states).toBe(115);
  expect(succeed(clone, "git", "status", "--porcelain")).toBe("");
});

test("the tarball runs on workers", () => {
  succeed(clone, "node", "scripts/setup.mjs");
  const folder = scratch();
  const tarball = succeed(clone, "npm", "pack", "--silent", "--pack-destination", folder).trim();
  expectToRunOnWorkers(join(folder, tarball));
});

test("an install from a git URL runs on workers", () => {
  expectToRunOnWorkers(`git+${pathToFileURL(clone)}`);
});
