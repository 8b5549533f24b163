// What a model's file draws, or keeps a reference to, as it loads.
import { expect, test } from "vitest";
import { rmc } from "../../support/cli.ts";
import { project } from "../../support/models.ts";

const explore = (text, others = {}) =>
  rmc(["explore", "m.ts"], { cwd: project({ "m.ts": `import { model, t } from "rmc";\n${text}`, ...others }) });
const coin = (side) =>
  `export default model({ state: { up: t.bool }, init: { up: ${side} } }).invariant("any", () => true);`;

test("a draw in the model's own file is refused at its line", async () => {
  const { code, stderr } = await explore(coin("Math.random() < 0.5"));
  expect(code).toBe(2);
  expect(stderr).toMatch(/depends on Math\.random as it loads.*m\.ts:2:/s);
});

test("a module that the model imports may draw an id", async () => {
  const others = { "log.ts": "export const id = () => Math.random(); id();" };
  expect((await explore(`import { id } from "./log.ts"; id();\n${coin("true")}`, others)).code).toBe(0);
});

test("the cache hears of a call to a kept structuredClone whose error is swallowed", async () => {
  const { stdout } = await explore(`const clone = structuredClone;
    const isLate = (s) => { try { return clone(s).n === 999; } catch { return false; } };
    export default model({ state: { n: t.int(0, 1000) }, init: { n: 0 } })
      .action("up", { when: (s) => s.n < 1000, run(s) { s.n++; } })
      .invariant("early", (s) => !isLate(s));`);
  expect(stdout).toContain("Violated: early.");
});
