import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { check, checkSync } from "rmc";
import { describe, expect, test } from "vitest";
import { modelScript } from "../../../src/web/server/model-script.ts";
import { scratch } from "../../support/files.ts";
import { project } from "../../support/models.ts";

/** A model that shows a value in the id of its property. */
const showing = (value) => `import { model, t } from "rmc";
  export default model({ state: { n: t.bool }, init: { n: true } }).invariant(JSON.stringify(${value}), () => true);`;
const shownBy = ({ properties }) => JSON.parse(properties[0].id);
const shownIn = async (folder, name = "m.ts") => shownBy(await check(join(folder, name)));
const inPage = async (file) => {
  const script = await modelScript({ url: pathToFileURL(file).href, file }, {});
  return (await new Function(`${script}; return rmcModel();`)()).family;
};
const tsconfig = (compilerOptions, rest = {}) => JSON.stringify({ compilerOptions, ...rest });

/** Gives "assigned" below ES2022, and "defined" from then on. */
const FIELDS = `// Nothing here uses __dirname or import.meta.url.
  class Base { constructor() { Object.assign(this, { field: "assigned" }); } }
  class Derived extends Base { field!: string; }
  export const fields = new Derived().field ?? "defined";`;
/** Gives how many arguments a decorator gets: 1 with `experimentalDecorators`, and otherwise 2. */
const DECORATED = `export let decorated = 0;
  const count = (...args: unknown[]) => { decorated = args.length; };
  @count class Service {}`;

describe("each file compiles with its own tsconfig", () => {
  test("through extends, an alias, a workspace package and a file URL", async () => {
    const folder = project({
      "base.json": tsconfig({ target: "ES2020", experimentalDecorators: true }),
      "app/tsconfig.json": tsconfig({ paths: { "@/*": ["./*"], "@new/*": ["../new/*"] } }, { extends: "../base.json" }),
      "app/beside.ts": FIELDS,
      "app/aliased.ts": FIELDS + DECORATED,
      "new/tsconfig.json": tsconfig({ target: "ES2022" }),
      "new/index.ts": FIELDS + DECORATED,
      "old/package.json": '{ "name": "old", "exports": "./index.ts" }',
      "old/tsconfig.json": tsconfig({ target: "ES2017" }),
      "old/index.ts": FIELDS,
      "old/by-url.ts": FIELDS,
    });
    mkdirSync(join(folder, "node_modules"));
    symlinkSync(join(folder, "old"), join(folder, "node_modules/old"), "junction");
    const from = ["./beside", "@/aliased", "@new/index", "old", pathToFileURL(join(folder, "old/by-url.ts"))];
    const imports = from.map((path, index) => `import * as m${index} from "${path}";`).join("");
    writeFileSync(join(folder, "app/m.ts"), imports + showing("[m0, m1, m2, m3, m4]"));
    const old = { fields: "assigned" };
    const expected = [old, { ...old, decorated: 1 }, { fields: "defined", decorated: 2 }, old, old];
    expect(await shownIn(folder, "app/m.ts")).toEqual(expected);
    expect(shownBy(checkSync(await inPage(join(folder, "app/m.ts"))))).toEqual(expected);
  });

  test("in the project that the nearest one refers to", async () => {
    const references = [{ path: "./tsconfig.old.json" }, { path: "./configs" }];
    const folder = project({
      "tsconfig.json": tsconfig({ target: "ES2020" }, { files: [], references }),
      "configs/tsconfig.json": tsconfig({}, { files: [], references: [{ path: "../tsconfig.new.json" }] }),
      "tsconfig.new.json": tsconfig({ target: "ES2022", paths: { "@/*": ["./*"] } }, { include: ["new"] }),
      "tsconfig.old.json": tsconfig({ target: "ES2020", experimentalDecorators: true }, { include: ["old"] }),
      "old/index.ts": FIELDS + DECORATED,
      "new/fields.ts": `${FIELDS} export interface Type {}`,
      "new/index.ts": 'export { fields, Type } from "./fields";',
      "new/m.ts": `import * as old from "@/old"; import { fields } from "@/new"; ${showing("[old, fields]")}`,
    });
    expect(await shownIn(folder, "new/m.ts")).toEqual([{ fields: "assigned", decorated: 1 }, "defined"]);
    writeFileSync(join(folder, "old/index.ts"), "\nconst = 1;");
    await expect(shownIn(folder, "new/m.ts")).rejects.toThrow(/Expected identifier.*\n.*old.index\.ts:2:7/);
  });

  test("or not at all, if that cannot be read", async () => {
    const folder = project({ "tsconfig.json": '{ "extends": "./gone.json" }', "m.ts": showing(1) });
    await expect(shownIn(folder)).rejects.toThrow(/Cannot read the tsconfig of .*m\.ts.*gone\.json/);
  });

  test("also in the page, where a result is thrown away", async () => {
    const folder = project({
      "tsconfig.json": tsconfig({ useDefineForClassFields: false }),
      "m.ts": `import { model, t } from "rmc"; ${FIELDS}
        const m = model({ state: { n: t.bool }, init: { n: true } });
        m.invariant(fields, () => false);
        export default m;`,
    });
    const subject = await inPage(join(folder, "m.ts"));
    expect(() => checkSync(subject)).toThrow(/"assigned" was thrown away.*\n {4}at m\.ts:6:11/);
  });

  test("and a save ends when an option changes what the code means", async () => {
    const folder = project({ "m.ts": showing(1).replace(".inv", '.action("flip", { run(s) { s.n = !s.n; } }).inv') });
    const checkpoint = scratch();
    const saveUnder = (options) => {
      writeFileSync(join(folder, "tsconfig.json"), tsconfig(options));
      return check(join(folder, "m.ts"), { checkpoint, maxDepth: 0 });
    };
    await saveUnder({ target: "ES2020" });
    await saveUnder({ target: "ES2021", strict: true });
    await expect(saveUnder({ target: "ES2022" })).rejects.toThrow("with other options in a tsconfig");
  });
});

test.each([
  ["the nearest", tsconfig({})],
  ["a referenced", tsconfig({}, { files: [], references: [{ path: "./app.json" }] })],
])("functions and classes keep their names under %s tsconfig, in the page too", async (_, nearest) => {
  const declarations = `export const early = pay.name;
    function pay() {}
    (function start() { globalThis.String(start); }).call();
    const wait = () => {};
    class Job { static self = Job; }
    function inner() { const wait = () => {}, own = function () {}; return [pay, wait, own]; function pay() {} }
    function block() { if (Job) { return pay.name; function pay() {} } }
    export const names = [early, block(), ...[wait, Job, { key: () => {} }.key, ...inner()].map((f) => f.name)];`;
  const folder = project({
    "tsconfig.json": nearest,
    "app.json": "{}",
    "a.ts": declarations,
    "m.ts": `import { names as others } from "./a"; ${declarations} ${showing("[names, others]")}`,
  });
  const names = ["pay", "pay", "wait", "Job", "key", "pay", "wait", "own"];
  expect(await shownIn(folder)).toEqual([names, names]);
  expect(shownBy(checkSync(await inPage(join(folder, "m.ts"))))).toEqual([names, names]);
});

test("a model's own names hide nothing from rmc", async () => {
  const folder = project({ "m.ts": `function module() { return 1; } const Map = 2; ${showing("[module(), Map]")}` });
  expect(await shownIn(folder)).toEqual([1, 2]);
  expect(shownBy(checkSync(await inPage(join(folder, "m.ts"))))).toEqual([1, 2]);
});

test("a closure's name costs nothing to keep", async () => {
  const hot = `function hot() {
    const own = () => 1, hot = () => 2;
    function declared() {}
    if (own()) { function inBlock() {} return [own, hot, declared, inBlock, { key: () => 2 }, function named() {}]; }
  }`;
  expect(await shownIn(project({ "m.ts": hot + showing("String(hot)") }))).not.toMatch(/__name|defineProperty/);
});

describe("packages", () => {
  const packages = {
    "node_modules/computed/index.js": "for (const name of ['clamp']) exports[name] = () => 1;",
    "node_modules/compiled/index.js": "exports.__esModule = true; exports.default = 'own';",
    "node_modules/live/package.json": '{ "type": "module" }',
    "node_modules/live/index.js": "export let count = 0; export default () => count++;",
  };
  const shown = (text, value, more = {}) => shownIn(project({ ...packages, ...more, "m.ts": text + showing(value) }));

  test("give every name of a CommonJS module, and the latest value of a variable", async () => {
    const text = `import { clamp } from "computed"; import add, { count } from "live"; add();
      const later = await import("computed");`;
    expect(await shown(text, "[clamp(), { count }, Object.keys(later)]")).toEqual([
      1,
      { count: 1 },
      ["clamp", "default"],
    ]);
  });

  test.each([
    ["commonjs", "own"],
    ["module", { __esModule: true, default: "own" }],
  ])("give the default export that a project of the type %s expects", async (type, expected) => {
    const manifest = { "package.json": JSON.stringify({ type }) };
    expect(await shown('import value from "compiled";', "value", manifest)).toEqual(expected);
  });

  test.each([
    ["clamb", "computed", "clamp"],
    ["counts", "live", "count"],
  ])("refuse the misspelt name %s, even if it is never read", async (name, from, meant) => {
    const text = `import { ${name} } from "${from}"; export const never = () => ${name};`;
    await expect(shown(text, 1)).rejects.toThrow(`has no export named "${name}". Did you mean "${meant}"?`);
  });

  test("that depend on rmc get the copy that is running", async () => {
    const library = {
      "node_modules/rmc/index.js": "",
      "node_modules/kit/package.json": '{ "peerDependencies": { "rmc": "*" } }',
      "node_modules/kit/index.js": 'exports.theirs = require("rmc").model;',
    };
    expect(await shown('import { theirs } from "kit";', "theirs === model", library)).toBe(true);
  });
});

test("no file is the main module, and each knows where it is", async () => {
  const here =
    "const { url } = import.meta; export const here = [require.main === module, __dirname, __filename, url];";
  const folder = project({
    "lib/a.ts": here,
    "lib/b.cjs": "exports.isMain = require.main === module;",
    "m.ts": `import { here } from "./lib/a"; import { isMain } from "./lib/b.cjs"; ${showing("[isMain, ...here]")}`,
  });
  const file = join(folder, "lib/a.ts");
  expect(await shownIn(folder)).toEqual([false, false, join(folder, "lib"), file, pathToFileURL(file).href]);
});
