import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { buildSync } from "esbuild";
import { afterAll, describe, expect, test } from "vitest";
import { bin } from "../support/cli.ts";
import { root } from "../support/files.ts";
import { run, tsc } from "../support/programs.ts";
import { blocksIn, commandsIn, firstMissing, pages } from "./pages.ts";

/** A project with rmc installed, and a folder in it for each page. */
const home = mkdtempSync(join(tmpdir(), "rmc-docs-"));
afterAll(() => rmSync(home, { recursive: true, force: true }));

function write(path, text, options) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, options);
}

const compilerOptions = { target: "es2023", module: "nodenext", types: ["node"], strict: true, skipLibCheck: true };
write(join(home, "package.json"), '{ "type": "module" }');
write(
  join(home, "tsconfig.json"),
  JSON.stringify({
    compilerOptions: { ...compilerOptions, noEmit: true, allowImportingTsExtensions: true },
    exclude: ["*/examples"],
  }),
);
write(join(home, "node_modules/.bin/rmc"), `#!/bin/sh\nexec "${process.execPath}" "${bin}" "$@"\n`, { mode: 0o755 });
write(
  join(home, "vitest.config.mjs"),
  "export default { test: { testTimeout: 100000, server: { deps: { external: [/dist/] } } } };",
);
symlinkSync(root, join(home, "node_modules/rmc"));
for (const name of readdirSync(join(root, "node_modules")).filter((each) => !each.startsWith("."))) {
  symlinkSync(join(root, "node_modules", name), join(home, "node_modules", name));
}
const env = { PATH: [join(home, "node_modules/.bin"), process.env.PATH].join(delimiter) };

async function runTranscript(text, cwd, codes) {
  const commands = commandsIn(text);
  expect(codes ?? commands).toHaveLength(commands.length);
  for (const [index, { command, shown }] of commands.entries()) {
    const { code, output } = await run("sh", ["-c", command.replace(/^npx rmc |^npm start -- /, "rmc ")], { cwd, env });
    const context = `$ ${command}\n${output}`;
    expect(code, context).toBe(codes?.[index] ?? 0);
    expect(firstMissing(shown, output), context).toBeUndefined();
  }
}

async function runModule(path, cwd) {
  const outfile = `${path}.mjs`;
  buildSync({ entryPoints: [path], outfile, bundle: true, packages: "external", format: "esm", platform: "node" });
  expect(await run(process.execPath, [outfile], { cwd })).toEqual({ code: 0, output: expect.any(String) });
}

describe.each(pages().filter(({ blocks }) => blocks.length > 0))("$path", ({ path, blocks }) => {
  const cwd = join(home, path.replaceAll("/", "-"));
  cpSync(join(root, "examples"), join(cwd, "examples"), { recursive: true });

  test.each(blocks)("the $kind at line $line", async ({ kind, name, text, codes }) => {
    if (kind === "transcript") return runTranscript(text, cwd, codes);
    write(join(cwd, name), text);
    if (kind === "module") await runModule(join(cwd, name), cwd);
  });
});

test("the tests in the manual pass", async () => {
  const vitest = [join(root, "node_modules/vitest/vitest.mjs"), "run", "--maxWorkers=1", "--no-isolate"];
  expect(await run(process.execPath, vitest, { cwd: home })).toEqual({
    code: 0,
    output: expect.stringContaining("passed"),
  });
});

test("the TypeScript in the manual type-checks", async () => {
  expect(await tsc(home)).toEqual({ code: 0, output: "" });
});

test("a wrong transcript or a misspelt marker is noticed", () => {
  expect(firstMissing(["a … c", "d"], "a  b c\nd")).toBeUndefined();
  expect(firstMissing(["d", "a"], "a b c\nd")).toBe("a");
  expect(() => blocksIn("```ts rnu\n1\n```\n")).toThrow("would never run");
});
