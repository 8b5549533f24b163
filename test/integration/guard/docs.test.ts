import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { folder } from "../../../bench/guard/packages.ts";
import { root, scratch } from "../../support/files.ts";
import "./support.ts";

const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

test.each(["guard.md", "guard-reference.md"])("the examples in %s print what their comments say", (page) => {
  const blocks = readFileSync(join(root, "docs", page), "utf8").matchAll(/```js\n(.*?)```/gs);
  const examples = [...blocks].map(([, example]) => example).join("");
  const program = examples
    .replace(/"rmc(\/\w+)"/g, (_name, path) =>
      JSON.stringify(pathToFileURL(join(root, exports[`.${path}`].import.default))),
    )
    .replace(/"(\w+\.db)"/, (_name, file) => JSON.stringify(join(scratch(), file)));
  const output = execFileSync(process.execPath, ["--input-type=module"], {
    input: program,
    cwd: folder,
    encoding: "utf8",
    env: { ...process.env, FORCE_COLOR: "0", LANGSMITH_TRACING: "false" },
  });
  const expected = [...examples.matchAll(/^console\.log.*\/\/ (.*)$/gm)].map(([, line]) => `${line}\n`);
  expect(expected).not.toEqual([]);
  expect(output).toBe(expected.join(""));
});
