import { existsSync } from "node:fs";
import { join } from "node:path";
import { checkSync, contract } from "rmc";
import { expect, test } from "vitest";
import { rmc } from "../../support/cli.ts";
import { project } from "../../support/models.ts";

const script = `import { writeFileSync } from "node:fs";
  import { system } from "rmc";
  writeFileSync("ran", "");
  export default system({ init: 0, next: () => [] });`;
const header = { schema: 1, model: "contract", source: "my model.mjs" };
const traceFile = (more) =>
  JSON.stringify({ format: "rmc-trace", ...header, trace: { initial: 0, steps: [] }, ...more });

test.each([
  ["a trace file", traceFile()],
  ["ITF", JSON.stringify({ "#meta": { rmc: { ...header, whole: true } }, vars: ["state"], states: [{ state: 0 }] })],
  ["a report", JSON.stringify({ ...header, properties: [{ id: "p", trace: { initial: 0, steps: [] } }] })],
])("the file that %s names runs only when the command names it too", async (_, text) => {
  const cwd = project({ "bug/t.json": text, "bug/my model.mjs": script });
  const refused = await rmc(["replay", "bug/t.json", "--json"], { cwd });
  expect(refused).toMatchObject({ code: 2, stdout: "" });
  expect(refused.stderr).toContain(": rmc replay bug/t.json --json 'bug/my model.mjs'\n");
  expect(existsSync(join(cwd, "ran"))).toBe(false);
  expect((await rmc(["replay", "bug/t.json", "--json", "bug/my model.mjs"], { cwd })).code).toBe(0);
  expect(existsSync(join(cwd, "ran"))).toBe(true);
});

test("a name that looks like a flag is offered as a path", async () => {
  const cwd = project({ "t.json": traceFile({ source: "--graph" }), "--graph": "" });
  expect((await rmc(["replay", "t.json"], { cwd })).stderr).toContain("rmc replay t.json ./--graph\n");
});

const noise = "\u001b[2J\u009b\u202e\nHolds.";
const { initial } = checkSync(contract, { faults: ["replay-on-crash"] }).properties[0].trace;
const ofContract = (more) => traceFile({ source: undefined, trace: { initial, steps: [] }, ...more });

test.each([
  ["broken JSON", `{"a":\nHolds.${noise}`, []],
  ["a source", traceFile({ source: noise }), []],
  ["a fault", ofContract({ faults: [noise] }), []],
  ["a property", ofContract({ property: noise }), []],
  ["a property, as JSON", ofContract({ property: noise }), ["--json"]],
  ["a property, as DOT", ofContract({ property: noise }), ["--format", "dot"]],
  ["a property, among the choices", ofContract({ property: noise }), ["--property", "EO"]],
  ["an argument", ofContract({ trace: { initial, steps: [{ action: "run", args: { noise }, state: 0 }] } }), []],
  ["a log", JSON.stringify({ action: "run", args: { noise } }), ["--log", "--json"]],
])("text from %s cannot steer the terminal or forge a line", async (_, input, flags) => {
  const { stdout, stderr } = await rmc(["replay", "-", ...flags], { input });
  expect(stdout + stderr).toContain("Holds");
  expect((stdout + stderr).replaceAll("\n", " ")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(stdout + stderr).not.toMatch(/^Holds/m);
});
