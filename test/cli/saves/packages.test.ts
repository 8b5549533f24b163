import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { check } from "rmc";
import { expect, test } from "vitest";
import { rmc } from "../../support/cli.ts";
import { root } from "../../support/files.ts";
import { project } from "../../support/models.ts";

const fixture = new URL("../../release/fixtures/saves/walk/", import.meta.url);
const walk = fs.readFileSync(new URL("model.txt", fixture), "utf8");

const installed = (name, code, manifest = {}) => ({
  [`node_modules/${name}/package.json`]: JSON.stringify({ name, version: "1.0.0", ...manifest }),
  [`node_modules/${name}/index.js`]: code,
});
const files = {
  "walk.mjs": walk,
  ...installed(
    "stride",
    `exports.stride = require("@deep/unit").unit * require(["com", "puted"].join("")).factor;
     exports.rarely = () => require("not-installed");`,
    { dependencies: { computed: "*" }, optionalDependencies: { native: "*", absent: "*" } },
  ),
  ...installed("@deep/unit", 'exports.unit = require("./one.json"); require("leaf");'),
  "node_modules/@deep/unit/one.json": "1",
  ...installed("leaf", ""),
  ...installed("computed", "exports.factor = 1;"),
  ...installed("native", "", { os: ["linux"] }),
  ...installed("unused", ""),
};
const explore = (cwd, ...flags) => rmc(["explore", "walk.mjs", "--checkpoint", "saved", ...flags], { cwd });
const edit = (path, from, to) => fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace(from, to));
const upgrade = (cwd, name) => edit(join(cwd, "node_modules", name, "package.json"), "1.0.0", "1.1.0");

test.each(["stride", "@deep/unit", "leaf", "computed"])(
  "a save is refused with another version of %s",
  async (name) => {
    const cwd = project(files);
    const options = { checkpoint: join(cwd, "saved"), maxDepth: 3 };
    await check(join(cwd, "walk.mjs"), options);
    upgrade(cwd, name);
    const message = `saved with ${name}@1.0.0, but the model now uses ${name}@1.1.0`;
    await expect(check(join(cwd, "walk.mjs"), options)).rejects.toThrow(message);
  },
);

test("so is one with a patched package", async () => {
  const cwd = project(files);
  await explore(cwd, "--max-depth", "3");
  fs.writeFileSync(join(cwd, "node_modules/leaf/index.js"), "exports.patched = true;");
  expect(await explore(cwd)).toMatchObject({ code: 2, stderr: expect.stringContaining("other code from leaf@1.0.0") });
});

test("a save goes on in another place, whatever became of packages that the model does not use", async () => {
  const [first, second] = [project(files), project(files)];
  await explore(first, "--max-depth", "3");
  fs.cpSync(join(first, "saved"), join(second, "saved"), { recursive: true });
  upgrade(second, "unused");
  upgrade(second, "native");
  expect((await explore(second, "--max-depth", "1")).stderr).toContain("saved at depth 3");
  expect((await explore(second)).code).toBe(1);
});

test("the packages of a model that is given as an object count too", async () => {
  const library = pathToFileURL(join(root, "dist/esm/index.js")).href;
  const cwd = project({ ...files, "walk.mjs": walk.replace('"rmc"', JSON.stringify(library)) });
  const script = `const { check } = await import(${JSON.stringify(library)});
    const { default: walk } = await import("./walk.mjs");
    await check(walk, { checkpoint: "saved", maxDepth: 3 }).catch((error) => console.log(error.message));`;
  const run = () => execFileSync(process.execPath, ["--input-type=module", "-e", script], { cwd, encoding: "utf8" });
  expect(run()).toBe("");
  upgrade(cwd, "leaf");
  expect(run()).toContain("now uses leaf@1.1.0");
});

test("a file's search that was saved in format 1 goes on, and knows its packages from its next save", async () => {
  const cwd = project(files);
  fs.cpSync(fixture, join(cwd, "saved"), { recursive: true });
  expect((await explore(cwd, "--max-depth", "1")).stderr).toContain("saved at depth 4");
  expect((await explore(cwd, "--max-depth", "8")).code).toBe(3);
  upgrade(cwd, "stride");
  expect((await explore(cwd)).stderr).toContain("now uses stride@1.1.0");
});
