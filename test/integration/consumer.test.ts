// The packed package, in the projects that people have.
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { root } from "../support/files.ts";
import { run } from "../support/programs.ts";

const FIXTURES = join(import.meta.dirname, "package/fixtures");
const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const home = mkdtempSync(join(tmpdir(), "rmc consumers "));
const tarball = join(home, `rmc-${manifest.version}.tgz`);
const ours = (name) => `${name}@${manifest.devDependencies[name]}`;
const exited = (code, text = "") => ({ code, output: expect.stringContaining(text) });

afterAll(() => rmSync(home, { recursive: true, force: true }));

// `npm pack` runs `prepare`, which would rebuild dist under the other tests, so it packs a copy with no scripts.
beforeAll(() => {
  const copy = join(home, "package");
  for (const name of manifest.files.filter((entry) => !entry.startsWith("!"))) {
    cpSync(join(root, name), join(copy, name), { recursive: true });
  }
  writeFileSync(join(copy, "package.json"), JSON.stringify(manifest));
  execFileSync("npm", ["pack", "--silent", "--pack-destination", home], { cwd: copy });
});

/** Installs rmc and `packages` in a new project. Gives what runs a program there. */
async function projectWith(packages, { type = "module", fixtures, node = dirname(process.execPath) } = {}) {
  const cwd = mkdtempSync(join(home, "project-"));
  const PATH = [join(cwd, "node_modules/.bin"), node, process.env.PATH].join(delimiter);
  const exec = (program, ...args) => run(program, args, { cwd, env: { PATH } });
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ private: true, type }));
  const flags = ["--no-audit", "--no-fund", "--prefer-offline", "--ignore-scripts", "--save-exact"];
  expect(await exec("npm", "install", ...flags, tarball, ...packages)).toEqual(exited(0));
  if (fixtures) cpSync(join(FIXTURES, fixtures), cwd, { recursive: true });
  cpSync(join(cwd, "node_modules/rmc/examples"), join(cwd, "examples"), { recursive: true });
  copyFileSync(join(FIXTURES, "broken.ts"), join(cwd, "broken.ts"));
  return Object.assign(exec, { cwd });
}

test.each([
  // vitest 3's types clash with chai's.
  { peers: ["vitest@3.2", "vite@6", "fast-check@4.0.0"], flags: ["--skipLibCheck"] },
  { peers: [ours("vitest"), ours("fast-check")] },
  { peers: ["vitest@5", "fast-check@5"], isOnNode24: true },
])(
  "a project with $peers type-checks, passes its own tests and runs the command",
  async ({ peers, flags = [], isOnNode24 }) => {
    const node = isOnNode24 && execFileSync("bash", [join(root, ".ci/node24")], { encoding: "utf8" }).trim();
    const tools = [ours("typescript"), node ? "@types/node@24" : ours("@types/node")];
    const exec = await projectWith([...peers, ...tools], { fixtures: "vitest", node: node || undefined });
    copyFileSync(join(root, "test/cli/types/fixtures/mistakes.ts"), join(exec.cwd, "mistakes.ts"));

    expect(await exec("tsc", ...flags)).toEqual({ code: 0, output: "" });
    expect(await exec("vitest", "run", "--testTimeout=100000")).toEqual(exited(0, "2 passed"));
    expect(await exec("rmc", "explore", "examples/peterson.ts", "--fault", "reordered")).toEqual(
      exited(1, "✗ mutual exclusion"),
    );
    const heavy = ["node_modules/.bin/rmc", "explore", "heavy.mjs", "--workers", "1"];
    const filled = await exec("node", "--max-old-space-size=256", ...heavy);
    expect(filled).toEqual(exited(3, "stopped at the memory limit"));
  },
);

describe("a CommonJS project", () => {
  let exec: Awaited<ReturnType<typeof projectWith>>;
  beforeAll(async () => {
    const jest = ["jest@30", "ts-jest@29", "@types/jest@30", "@babel/preset-env@7", "@babel/preset-typescript@7"];
    const types = ["typescript@5.9", ours("@types/node"), "publint@0.3", "@arethetypeswrong/cli@0.18"];
    const peers = [
      ours("fast-check"),
      ours("@electric-sql/pglite"),
      "@langchain/langgraph@1.7.5",
      "@langchain/core@1.5.1",
    ];
    exec = await projectWith([...jest, ...types, ...peers], { type: "commonjs", fixtures: "jest" });
  });

  test("publint and arethetypeswrong find nothing", async () => {
    expect(await exec("publint", "--strict", tarball)).toEqual(exited(0));
    expect(await exec("attw", tarball)).toEqual(exited(0));
  });

  test.each([
    ["node10", "commonjs"],
    ["node16", "node16"],
    ["bundler", "esnext"],
  ])("every entry has types under %s", async (resolution, module) => {
    const flags = `--noEmit --strict --skipLibCheck --target es2022 --module ${module} --moduleResolution ${resolution}`;
    expect(await exec("tsc", ...flags.split(" "), "--noUncheckedSideEffectImports", "entries.ts")).toEqual({
      code: 0,
      output: "",
    });
  });

  test("it requires no ES module, which Node 20.12 could not", async () => {
    const result = await exec("node", "--no-experimental-require-module", "required.cjs");
    expect(result).toEqual({ code: 0, output: "holds,inconclusive,violated\n" });
  });

  test("its code is in strict mode, as the source is", () => {
    const built = join(exec.cwd, "node_modules/rmc/dist/cjs");
    const scripts = readdirSync(built, { recursive: true }).filter((name) => name.endsWith(".cjs"));
    expect(scripts.filter((name) => !readFileSync(join(built, name), "utf8").startsWith('"use strict"'))).toEqual([]);
  });

  test("it may import rmc too", async () => {
    expect(await exec("node", "both-builds.mjs")).toEqual({ code: 0, output: "" });
  });

  test("its tests pass under ts-jest and babel-jest", async () => {
    expect(await exec("jest", "--runInBand")).toEqual(exited(0, "Test Suites: 6 passed"));
  });
});

test("old peers do not stop an install, and each is refused where it is used", async () => {
  const exec = await projectWith([
    "vitest@2",
    "fast-check@3",
    "pg@8.7",
    "better-sqlite3@11",
    "@langchain/langgraph@1.2",
  ]);
  const evaluate = (code) => exec("node", "--input-type=module", "--eval", code);
  expect(await exec("rmc", "explore")).toEqual(exited(0, "115 states"));
  expect(await evaluate('import "rmc/fast-check"')).toEqual(exited(1, "needs fast-check 4 or later, and this is 3."));
  const graphs = await evaluate('import "rmc/scenario/langgraph"');
  expect(graphs).toEqual(exited(1, "needs @langchain/langgraph 1.7.5 or later, and this is 1.2."));
  const opened = await evaluate('import pg from "pg"; (await import("rmc/guard")).postgresStore(new pg.Pool())');
  expect(opened).toEqual(exited(1, "needs pg from 8.11.0 to before 9.0.0, and this is 8.7."));
  const database = `
    import { check, scenario } from "rmc";
    import { postgres } from "rmc/scenario/postgres";
    await check(scenario({ services: { db: postgres("") }, processes: { p: { run() {} } } }));`;
  expect(await evaluate(database)).toEqual(exited(1, "Run: npm install --save-dev @electric-sql/pglite"));
  expect(await exec("npm", "install", "--ignore-scripts", "--no-audit", "@electric-sql/pglite@0.3")).toEqual(exited(0));
  expect(await evaluate(database)).toEqual(exited(1, "needs @electric-sql/pglite 0.6.0 or later, and this is 0.3."));
  writeFileSync(join(exec.cwd, "old.test.js"), 'import "rmc/vitest";');
  expect(await exec("vitest", "run")).toEqual(exited(1, "needs vitest 3.2 or later, and this is 2."));
});
