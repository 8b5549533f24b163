import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { prepareProject, project, projectBin } from "../../../bench/scenario/project.ts";
import { root } from "../../support/files.ts";
import { tsc } from "../../support/programs.ts";

const FILE = "refund-agent.ts";
let cwd = "";

// The example must lie inside the project to find its packages.
beforeAll(async () => {
  await prepareProject();
  cwd = mkdtempSync(join(project, "example-"));
  cpSync(join(root, "examples/scenarios", FILE), join(cwd, FILE));
});
afterAll(() => rmSync(cwd, { recursive: true, force: true }));

async function explore(...flags) {
  const { stdout } = await execa(process.execPath, [projectBin, "explore", FILE, "--json", ...flags], {
    cwd,
    reject: false,
  });
  const { complete, properties, warnings } = JSON.parse(stdout);
  expect({ complete, warnings }).toEqual({ complete: true, warnings: [] });
  return properties.filter(({ verdict }) => verdict !== "holds").map(({ id, explanation }) => [id, explanation]);
}

test("the example type-checks against LangChain's own types", async () => {
  const compilerOptions = {
    strict: true,
    noImplicitOverride: true,
    module: "nodenext",
    noEmit: true,
    skipLibCheck: true,
  };
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  expect(await tsc(cwd)).toEqual({ code: 0, output: "" });
});

test("the guarded agent holds", async () => {
  expect(await explore()).toEqual([]);
});

test("without the guard it refunds twice, but only if the answer arrives twice", async () => {
  expect(await explore("--fault", "no-guard")).toEqual([["EO:refund", "refund for 7 fired twice"]]);
  expect(await explore("--fault", "no-guard", "--set", "deliveries=1")).toEqual([]);
});

test("with the tool under an old name, it refunds without approval", async () => {
  expect(await explore("--fault", "no-approval")).toEqual([
    ["APPROVED:refund", "refund for 7 fired, and no approved question allows it"],
  ]);
});
