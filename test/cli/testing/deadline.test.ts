import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import "rmc/vitest";
import { root } from "../../support/files.ts";

test("in a script, a promise that nothing can settle is a divergence, and a long maxTime keeps nobody waiting", () => {
  const script = `import { checkImplementation, model, t } from "${pathToFileURL(join(root, "dist/esm/index.js"))}";
    const lamp = model({ state: { on: t.bool }, init: { on: false } }).action("flip", { run: (s) => void (s.on = !s.on) });
    const driver = (off, on) => ({ reset: () => (on = false), apply: () => ((on = !on) ? 0 : off()), observe: () => ({ on }) });
    const stuck = await Promise.all([1, 2].map(() => checkImplementation(lamp, driver(() => new Promise(() => {})))));
    console.log(JSON.stringify([...stuck, await checkImplementation(lamp, driver(() => {}), { maxTime: "1h" })]));`;
  const output = execFileSync(process.execPath, ["--input-type=module", "--eval", script], { encoding: "utf8" });
  const [first, second, sound] = JSON.parse(output);
  expect(first.divergence).toMatchObject({
    reason: expect.stringContaining('"flip" never returned'),
    repeatable: true,
  });
  expect([first.divergence.trace.steps.length, second.verdict, sound.verdict]).toEqual([2, "violated", "holds"]);
});
