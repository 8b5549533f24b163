import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { project, projectBin } from "../../../bench/scenario/project.ts";
import { firstMissing } from "../../docs/pages.ts";
import { root } from "../../support/files.ts";
import "./support.ts";

test("the example in graph-scenarios.md gives its transcript", () => {
  const page = readFileSync(join(root, "docs/graph-scenarios.md"), "utf8");
  const [, name, code] = /```js file=(\S+)\n(.*?)```/s.exec(page);
  const [, command, output] = /```console\n\$ rmc (.*?)\n(.*?)```/s.exec(page);
  const cwd = mkdtempSync(join(project, "page-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, name), code);
  const { status, stdout } = spawnSync(process.execPath, [projectBin, ...command.split(" ")], {
    cwd,
    encoding: "utf8",
  });
  expect(status).toBe(1);
  expect(firstMissing(output.trim().split("\n"), stdout), stdout).toBeUndefined();
});
