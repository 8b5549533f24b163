import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { check } from "rmc";
import { describe, expect, test } from "vitest";
import { loadModel } from "../../../src/tools/catalog.ts";
import { rmc } from "../../support/cli.ts";
import { scratch } from "../../support/files.ts";
import { project } from "../../support/models.ts";

const HEAD = 'import { family, model, system, t } from "rmc";\n';
const counting = (most) => `model({ state: { n: t.int(0, 9) }, init: { n: 0 } })
  .action("up", { when: (s) => s.n < ${most}, run(s) { s.n++; } })
  .invariant("small", (s) => s.n < 9)`;
const statesIn = async (files, name = "m.ts") => (await check(join(project(files), name))).states;
const errorIn = (files, name = "m.ts", options = {}) =>
  check(join(project(files), name), options).then(
    () => expect.unreachable("the check should have failed"),
    (error) => error,
  );

describe("a model file", () => {
  test.each(["m.ts", "m.mts", "m.js", "m.mjs"])("%s loads where rmc is not installed", async (name) => {
    expect(await statesIn({ [name]: `${HEAD}export default ${counting(3)};` }, name)).toBe(4);
  });

  test("may be CommonJS", async () => {
    const text = `const { model, t } = require("rmc"); require("node:assert"); module.exports = ${counting(2)};`;
    expect(await statesIn({ "m.cjs": text }, "m.cjs")).toBe(3);
  });

  test("may be named by a URL, start with a byte order mark, and await", async () => {
    const text = `\ufeff${HEAD}const most = await Promise.resolve(2);\r\nexport default ${counting("most")};`;
    const report = await check(pathToFileURL(join(project({ "a #1%.ts": text }), "a #1%.ts")));
    expect(report).toMatchObject({ model: "a #1%", states: 3 });
  });

  test("imports its own files in every usual way", async () => {
    const files = {
      "tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./lib dir/*"] } } }',
      "lib dir/a.ts": "export enum A { One = 1 }",
      "lib dir/b.ts": "export const b: number = 1;",
      "lib dir/c.cjs": 'exports.c = require("node:path").sep.length;',
      "lib dir/d.ts": `import { readFileSync } from "node:fs";
        export const d = Number(readFileSync(new URL("d.txt", import.meta.url), "utf8"));`,
      "lib dir/d.txt": "1",
      "e.json": '{ "e": 1 }',
      "m.ts": `${HEAD}import { A } from "./lib dir/a"; import { b } from "./lib dir/b.js";
        import { c } from "./lib dir/c.cjs"; import { d } from "@/d"; import data from "./e.json";
        export default ${counting("A.One + b + c + d + data.e")};`,
    };
    expect(await statesIn(files)).toBe(6);
  });

  test("uses the packages beside it, but always the running rmc", async () => {
    const files = {
      "node_modules/two/index.js": "exports.two = 2;",
      "node_modules/rmc/index.js": 'throw new Error("the wrong rmc");',
      "m.ts": `${HEAD}import { two } from "two"; import { List } from "immutable";
        export default ${counting("two + List([0]).size")};`,
    };
    expect(await statesIn(files)).toBe(4);
  });

  test("is read again after an edit, and its digest follows its contents alone", async () => {
    const files = {
      "most.ts": "export default 2;",
      "m.ts": `${HEAD}import most from "./most"; export default ${counting("most")};`,
    };
    const [here, there] = [project(files), project(files)];
    const digest = async (folder) => (await loadModel(join(folder, "m.ts"))).source.digest;
    expect(await digest(here)).toBe(await digest(there));
    writeFileSync(join(there, "most.ts"), "export default 5;");
    expect(await digest(here)).not.toBe(await digest(there));
    expect((await check(join(there, "m.ts"))).states).toBe(6);
  });

  test("runs on workers, with the same report", async () => {
    const folder = project({
      "m.ts": `${HEAD}import { appendFileSync } from "node:fs"; import { threadId } from "node:worker_threads";
        appendFileSync(new URL("thread-" + threadId, import.meta.url), "");
        export default ${counting(9)};`,
    });
    const alone = await check(join(folder, "m.ts"), { workers: 1 });
    expect(await check(join(folder, "m.ts"), { workers: 2, tuning: { eagerWorkers: true } })).toEqual(alone);
    expect(readdirSync(folder).filter((name) => name.startsWith("thread-"))).toHaveLength(2);
  });

  test("leaves no file behind", async () => {
    const [folder, temporary] = [project({ "m.ts": `${HEAD}export default ${counting(9)};` }), scratch()];
    const { code, stdout } = await rmc(["explore", "m.ts"], { cwd: folder, env: { TMPDIR: temporary } });
    expect([code, readdirSync(folder), readdirSync(temporary)]).toEqual([1, ["m.ts"], []]);
    expect(stdout).toContain("rmc explore m.ts --property small");
  });
});

describe("an error points at the user's own line", () => {
  const helper =
    "interface Unused {}\n\nexport function visit(n: number): void {\n  if (n === 2) throw new Error('two');\n}";
  const throwing = `${HEAD}import { visit } from "./my lib/hélper.ts";
    export default model({ state: { n: t.int(0, 5) }, init: { n: 0 } })
      .action("up", { run(s) { visit(s.n); s.n++; } });`;

  test.each([{ workers: 1 }, { workers: 2, tuning: { eagerWorkers: true } }])(
    "in an import, with %j",
    async (options) => {
      const error = await errorIn({ "my lib/hélper.ts": helper, "m.ts": throwing }, "m.ts", options);
      expect(error.message).toMatch(/"up" threw: two\n {4}at .*my project.my lib.hélper\.ts:4:\d+\n {4}after up → up/);
    },
  );

  test("when only a worker fails", async () => {
    const text = `${HEAD}import { isMainThread } from "node:worker_threads";
      export default family({ name: "m", build() {
        if (!isMainThread) throw new Error("not here");
        return ${counting(3)};
      } });`;
    const error = await errorIn({ "m.ts": text }, "m.ts", { workers: 2, tuning: { eagerWorkers: true } });
    expect(error.message).toMatch(/not here\n {4}at .*m\.ts:4:/);
  });

  test.each([
    ["a syntax error", "\nconst = 1;", /Expected identifier.*\n {4}at .*m\.ts:3:7/],
    ["a missing file", '\nimport "./nowhere.ts";', /Could not resolve "\.\/nowhere\.ts"\n {4}at .*m\.ts:3:/],
    ["a missing package", 'import "not-installed";', /Could not resolve "not-installed"\n {4}at .*m\.ts:2:/],
    ["a throw while loading", "type A = 1;\nnull!.x;", /Loading .*m\.ts threw: .*\n {4}at .*m\.ts:3:/],
    ["a bad schema", "type A = 1;\nt.int(3, 1);", /is empty.*\n {4}at .*m\.ts:3:/],
    ["a value out of range", `type A = 1;\nexport default ${counting(10)};`, /n is 10.*\n {4}at .*m\.ts:4:/],
  ])("for %s", async (_, body, message) => {
    expect((await errorIn({ "m.ts": HEAD + body })).message).toMatch(message);
  });

  test("for a name that rmc does not export", async () => {
    const { message } = await errorIn({ "m.ts": 'import { modle } from "rmc";\nexport default modle();' });
    expect(message).toMatch(/m\.ts.*modle/s);
    expect(message).not.toContain("base64");
  });

  test("from the command line, with exit 2 and no stack of ours", async () => {
    const { code, stderr } = await rmc(["explore", "m.ts"], {
      cwd: project({ "my lib/hélper.ts": helper, "m.ts": throwing }),
    });
    expect(code).toBe(2);
    expect(stderr.match(/ at .*/g)).toEqual([expect.stringContaining("hélper.ts:4:")]);
  });
});

test.each([
  ["m.ts", `${HEAD}export const job = ${counting(1)};`, "has no default export. Add `export default job;`."],
  ["m.ts", "export default 42;", "has 42 as its default export"],
  ["m.ts", "", "default export"],
  ["m.txt", "", "expected a .ts, .js or .mjs file"],
])("%s holding %j is not a model", async (name, text, message) => {
  expect(await errorIn({ [name]: text }, name)).toMatchObject({
    code: "not-a-model",
    message: expect.stringContaining(message),
  });
});

describe("a model file that meddles with the process", () => {
  const explore = (text) => rmc(["explore", "m.ts"], { cwd: project({ "m.ts": HEAD + text }) });

  test.each([
    `export default ${counting(3)}.invariant("quits", () => process.exit(0));`,
    `await new Promise(() => {}); export default ${counting(3)};`,
  ])("never passes by ending it (%#)", async (text) => {
    expect(await explore(text)).toMatchObject({ code: 2, stderr: expect.stringContaining("before it had a result") });
  });

  test("does not keep it alive after the verdict", async () => {
    const result = await explore(`setInterval(() => {}, 1000); export default ${counting(9)};`);
    expect(result).toMatchObject({ code: 1, stdout: expect.stringContaining("Violated: small.") });
  });
});
