import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { check, scenario } from "rmc";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../../support/files.ts";
import { Log } from "../../support/scenarios.ts";

/** Writes files, and gives a scenario in which each process logs what `main` of the first one gives. */
function application(files, { run = (main) => main(), copies = 1, ...rest } = {}) {
  const folder = scratch();
  for (const [name, text] of Object.entries({ "package.json": '{ "type": "module" }', ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const entry = async ({ log }, { load }) => {
    const loadFile = (name) => load(join(folder, name));
    await log.add(await run((await loadFile(Object.keys(files)[0])).main, loadFile, log));
  };
  return scenario({ services: { log: () => new Log() }, processes: { app: { copies, run: entry } }, ...rest });
}

/** Every entry that any run logs. */
async function logged(subject) {
  const seen = new Map();
  const record = (entry) => seen.set(JSON.stringify(entry), entry);
  const report = await check(subject.invariant("seen", (s) => s.log.entries.every(record)));
  expect(report.properties[0].explanation).toBeUndefined();
  expect(report.verdict).toBe("holds");
  return [...seen.values()];
}

test("each life has its own modules, packages and globals", async () => {
  const files = {
    "main.ts": `
      import old from "old";
      import { next } from "new";
      let own = 0;
      globalThis.visits = (globalThis.visits ?? 0) + 1;
      const { fetch } = globalThis;
      globalThis.fetch = Object.assign(() => {}, { layers: (fetch.layers ?? 0) + 1 });
      export const main = () => [++own, old(), next(), visits, globalThis.fetch.layers];`,
    "node_modules/old/package.json": "{}",
    "node_modules/old/index.js": 'module.exports = require("./" + "count");',
    "node_modules/old/count.js": "let count = 0; module.exports = () => ++count;",
    "node_modules/new/package.json": '{ "type": "module", "main": "index.js" }',
    "node_modules/new/index.js": "let count = await 0; export const next = () => ++count;",
  };
  const { fetch } = globalThis;
  const later = (main, _, log) => log.count().then(main);
  expect(await logged(application(files, { copies: 2, crashes: 1, run: later }))).toEqual([[1, 1, 1, 1, 1]]);
  expect([globalThis.visits, globalThis.fetch]).toEqual([undefined, fetch]);
});

test("two entries share what both import, even if the second is loaded later", async () => {
  const files = {
    "one.ts": 'import { next } from "./count.ts"; export const main = next;',
    "two.ts": 'import { next } from "./count.ts"; export const main = next;',
    "count.ts": "let count = 0; export const next = () => ++count;",
  };
  const run = async (main, load, log) => [main(), await log.count().then(async () => (await load("two.ts")).main())];
  expect(await logged(application(files, { run, copies: 2 }))).toEqual([[1, 2]]);
});

test("files compile with their own tsconfig, and keep their own place", async () => {
  const files = {
    "src/main.ts": `
      import "server-only";
      import { readFileSync } from "node:fs";
      import { word } from "@/word";
      class Base { constructor() { this.field = "kept"; } }
      class Child extends Base { field: string; }
      export const main = async () =>
        [word, new Child().field, (await import("./lazy")).lazy, readFileSync(new URL("a.txt", import.meta.url), "utf8")];`,
    "src/word.ts": 'export const word = "alias";',
    "src/lazy.ts": 'export const lazy = "lazy";',
    "src/a.txt": "beside",
    "tsconfig.json": '{ "compilerOptions": { "useDefineForClassFields": false, "paths": { "@/*": ["./src/*"] } } }',
  };
  expect(await logged(application(files))).toEqual([["alias", "kept", "lazy", "beside"]]);
});

test("loaded code sees `env`, and none of the real environment", async () => {
  vi.stubEnv("REAL_KEY", "sk_live");
  onTestFinished(() => void vi.unstubAllEnvs());
  const files = {
    "main.ts": `
      import { readFileSync } from "node:fs";
      import { env } from "node:process";
      import fromPackage from "reader";
      const file = readFileSync(new URL(".env.local", import.meta.url), "utf8");
      process.env.MINE = (process.env.MINE ?? "") + "x";
      export const main = () => [{ ...process.env }, env.REAL_KEY, globalThis.process.env.REAL_KEY, fromPackage, file];`,
    ".env.local": "REAL_KEY=sk_live",
    "node_modules/reader/package.json": "{}",
    "node_modules/reader/index.js": "module.exports = Object.keys(process.env);",
  };
  const seen = await logged(application(files, { env: { KEY: "test" }, copies: 2 }));
  expect(seen).toEqual([[{ KEY: "test", MINE: "x" }, undefined, undefined, ["KEY"], ""]]);
  expect([process.env.REAL_KEY, process.env.MINE]).toEqual(["sk_live", undefined]);
});

test("loaded code leaves no listener on the process", async () => {
  const before = process.listenerCount("SIGINT");
  await logged(application({ "main.ts": 'process.once("SIGINT", () => {}); export const main = () => 1;' }));
  expect(process.listenerCount("SIGINT")).toBe(before);
});

test("`modules` stands in for a package, and for a file by any of its names", async () => {
  const files = {
    "main.ts": `
      import name, { send } from "not-installed";
      import fromPackage from "user";
      import { mail } from "./lib/mail.ts";
      export const main = async () => [name, await send("sent"), fromPackage, mail];`,
    "lib/mail.ts": 'throw new Error("real");',
    "node_modules/user/package.json": "{}",
    "node_modules/user/index.js": 'module.exports = require("not-installed").default;',
    "tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./*"] } } }',
  };
  const modules = {
    "not-installed": ({ log }) => ({ default: "stand-in", send: log.add }),
    "@/lib/mail": (_, { copy }) => ({ mail: copy }),
  };
  expect(await logged(application(files, { modules }))).toEqual(["sent", ["stand-in", 1, "stand-in", 0]]);
});

test.each([
  [
    "an export that a stand-in lacks, even if the code catches that",
    'import { other } from "mail"; export function main() { try { other(); } catch {} }',
    { modules: { mail: () => ({}) } },
    /uses "other" from "mail", which its stand-in in `modules` lacks.\n +at .*main.ts:1/,
  ],
  [
    "a stand-in that is async",
    'import "mail";',
    { modules: { mail: async () => ({}) } },
    /must give the exports at once/,
  ],
  ["a file that does not compile", "export const = 1;", {}, /`load` failed: .*\n +at .*main.ts:1/],
  [
    "a file that is missing",
    "export const main = 1;",
    { run: (_, load) => load("none.ts") },
    /Could not resolve .*none.ts/,
  ],
])("%s is an error", async (_, text, options, message) => {
  await expect(check(application({ "main.ts": text }, options))).rejects.toThrow(message);
});

test.each([
  [{ env: { PORT: 80 } }, '"PORT" in `env` must be a string'],
  [{ modules: { mail: {} } }, '"mail" in `modules` must be a function'],
])("%j is refused", (options, message) => {
  expect(() => application({}, options)).toThrow(message);
});

test("a driver that is not answered is named", async () => {
  const files = {
    "main.ts": 'import connect from "postgres"; export function main() { try { connect(); } catch {} }',
    "node_modules/postgres/package.json": "{}",
    // Port 0 is never open.
    "node_modules/postgres/index.js": 'module.exports = () => require("net").connect(0, "127.0.0.1");',
  };
  await expect(check(application(files))).rejects.toThrow(
    /the package "postgres".*only driver that rmc answers is `pg`/,
  );
});

test("memory that loading processes share outside their modules is still found", async () => {
  let shared = 0;
  const run = (_main, _load, log) => log.count().then(() => shared++);
  const subject = application({ "main.ts": "export const main = 1;" }, { run, copies: 2 });
  await expect(check(subject)).rejects.toMatchObject({ code: "nondeterministic" });
});

test("an instance of a loaded class is the same value in each life, and comes back with its class", async () => {
  const files = {
    "main.ts": `
      class Cents { constructor(public n: number) {} }
      class Declined extends Error {}
      export async function main(echo) {
        throw new Declined(String((await echo(new Cents(5))) instanceof Cents));
      }`,
  };
  const echo = () => ({ add: (value) => value });
  const subject = application(files, { run: (main, _, log) => main(log.add), copies: 2, services: { log: echo } });
  expect((await check(subject)).properties[0].explanation).toMatch(/^app 0 threw .*true/);
});
