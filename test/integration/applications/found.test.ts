// What public applications needed.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { applications } from "../../../bench/scenario/project.ts";
import { postgres, rmc } from "./support.ts";

/** Writes files where they find the packages. It gives each step, with its line, of a run of main.ts's `main`. */
async function checked(files, options = (_fileOf) => ({})) {
  const folder = mkdtempSync(join(applications, "example-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const fileOf = (name) => pathToFileURL(join(folder, name));
  const run = async (_, { load }) => (await load(fileOf("main.ts"))).main();
  const subject = rmc
    .scenario({ services: {}, processes: { app: { run } }, ...options(fileOf) })
    .invariant("unfinished", (s) => s.processes.app[0].status !== "done");
  const report = await rmc.check(subject);
  const steps = report.properties.find(({ id }) => id === "unfinished").trace?.steps ?? [];
  return steps.map(({ text, scene }) => `${text}  ${scene.at}`);
}

test.each([
  ["reads a file", 'require("fs").promises.readFile(__filename)'],
  ["looks for its engine", 'require("fs").existsSync(__dirname + "/libquery_engine-darwin.dylib.node")'],
  ["loads its engine", 'process.dlopen({ exports: {} }, __dirname + "/engine.node")'],
])("Prisma's Rust runtime is named when it %s, even if the code catches that", async (_, start) => {
  const files = {
    "main.ts": 'import { start } from "@prisma/client";\nexport const main = () => start().catch(() => 400);',
    "node_modules/@prisma/client/package.json": '{ "main": "runtime/library.js" }',
    "node_modules/@prisma/client/runtime/library.js": `exports.start = async () => ${start};`,
  };
  await expect(checked(files)).rejects.toThrow(/started Prisma's Rust engine.*adapter-pg.\n +at .*main.ts:2/);
});

test("a story does not point into the runtime that Prisma copies", async () => {
  const files = {
    "main.ts": 'import { query } from "./generated/runtime/client.js";\nexport const main = () => query("select 1");',
    "generated/package.json": '{ "name": "prisma-client-1a2b" }',
    "generated/runtime/client.js": `
      const pool = new (require("pg").Pool)();
      exports.query = async (sql) => (await pool.query(sql)).rowCount;`,
  };
  const story = await checked(files, () => ({ services: { db: postgres("") } }));
  expect(story[1]).toMatch(/main.ts:2$/);
});

test.each([
  ["static", 'import "absent";\nexport const main = () => 1;', 1],
  ["caught", 'export async function main() {\n  try { await import("absent"); } catch {}\n}', 2],
])("a %s import that is not installed is an error at its line", async (_, text, line) => {
  await expect(checked({ "main.ts": text })).rejects.toThrow(
    new RegExp(`imports "absent", which was not found.*\\n +at .*main.ts:${line}`),
  );
});

test("an import may be missing if it is never reached, or a package can do without it", async () => {
  const files = {
    "main.ts": `
      import "server-only";
      import { mode } from "flexible";
      export const main = () => (process.env.PDF ? import("./pdf.ts") : mode());`,
    "pdf.ts": 'import "absent";',
    "node_modules/flexible/package.json": '{ "type": "module", "main": "index.js" }',
    "node_modules/flexible/index.js": 'export const mode = () => import("./fast.js").catch(() => "slow");',
    "node_modules/flexible/fast.js": 'import "absent";',
  };
  expect(String(await checked(files))).toContain("slow");
});

test("a story leaves out what an ORM pads a statement with, and a wide row's dullest columns", async () => {
  const setup = `
    create table teams (customer text, made timestamp, token text, coupon text, plan_name text, status text, seats int);
    insert into teams values ('cus_1', '2025-01-01', repeat('x', 40), null, 'Professional', 'trialing', 3);`;
  const text = "select * from teams where (customer = $1 AND 1=1) and made <= $2 limit $3 offset $4";
  const main = `
    import pg from "pg";
    const values = ["cus_1", "2025-01-01T00:00:00.000Z", 1, 0];
    export const main = async () => (await new pg.Pool().query("${text}", values)).rowCount;`;
  const story = await checked({ "main.ts": main }, () => ({ services: { db: postgres(setup) } }));
  expect(story[1]).toContain("select * from teams where (customer = 'cus_1') and made <= '2025-01-01' limit 1 →");
  expect(story[1]).toContain("→ coupon: null, plan_name: Professional, status: trialing, seats: 3, …");
});

test("each life has a process id of its own, which like the host's name is the same in every check", async () => {
  const { pid } = process;
  const main = 'import { hostname } from "node:os";\nexport const main = () => [hostname(), process.pid].join();';
  const withTwo = (fileOf) => {
    const run = async (_, { load }) => (await load(fileOf("main.ts"))).main();
    return { processes: { other: { run }, app: { run } } };
  };
  expect(String(await checked({ "main.ts": main }))).toContain("rmc,8388608");
  expect(String(await checked({ "main.ts": main }, withTwo))).toContain("rmc,8389608");
  expect(process.pid).toBe(pid);
});

test("a stand-in may be a file, which is loaded in each life and may import what it replaces", async () => {
  const files = {
    "main.ts": 'import { name } from "./lib/db.ts";\nexport const main = () => name;',
    "lib/db.ts": 'export const name = "real";',
    "other.ts": 'import * as db from "./lib/db.ts";\nexport const name = db.name + process.env.END;',
  };
  const withFile = (name) => (fileOf) => ({
    env: { END: "!" },
    modules: { "./lib/db.ts": fileOf(name) },
  });
  expect(String(await checked(files, withFile("other.ts")))).toContain("real!");
  await expect(checked(files, withFile("none.ts"))).rejects.toThrow(/stand-in for ".\/lib\/db.ts".*was not found/);
});
