import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { folder } from "../../../bench/guard/packages.ts";
import { root, scratch } from "../../support/cli.ts";
import "./support.ts";

const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

test.each(["guard.md", "guard-reference.md"])("the first example in %s prints what its comments say", (page) => {
  const [, example] = /```js\n(.*?)```/s.exec(readFileSync(join(root, "docs", page), "utf8"));
  const program = example
    .replace(/"rmc(\/\w+)"/g, (_name, path) => JSON.stringify(pathToFileURL(join(root, exports[`.${path}`]))))
    .replace(/"(\w+\.db)"/, (_name, file) => JSON.stringify(join(scratch(), file)));
  const output = execFileSync(process.execPath, ["--input-type=module"], {
    input: program,
    cwd: folder,
    encoding: "utf8",
  });
  const expected = [...example.matchAll(/^console\.log.*\/\/ (.*)$/gm)].map(([, line]) => `${line}\n`);
  expect(expected).not.toEqual([]);
  expect(output).toBe(expected.join(""));
});
