import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { checkImplementation } from "rmc";
import { expect, test } from "vitest";
import "rmc/vitest";
import { root } from "../../support/files.ts";
import { counter } from "../../support/models.ts";

const never = () => new Promise(() => {});

/** A correct counter, but for `instead`, which takes over `apply` whenever the count reaches 2. */
function driverWith(instead) {
  let n = 0;
  return {
    reset: () => (n = 0),
    apply(action) {
      n = { up: n + 1, down: n - 1, clear: 0 }[action];
      return n === 2 ? instead() : undefined;
    },
    observe: () => ({ n }),
  };
}

test("maxTime ends a call that hangs, and the report names it", async () => {
  const report = await checkImplementation(counter(), driverWith(never), { maxTime: "1s" });
  expect(report).toMatchObject({
    verdict: "inconclusive",
    stoppedBy: "max-time",
    pending: { call: '`apply` of "up"' },
  });
  expect(report.pending.trace.steps.at(-1).state).toEqual({ n: 2 });
  expect(() => expect(report).not.toViolate()).toThrow('reached maxTime while `apply` of "up" had not returned');
});

test.each(["reset", "observe"])("a signal ends a hang in %s", async (method) => {
  const controller = new AbortController();
  const hang = () => new Promise(() => setTimeout(() => controller.abort()));
  const driver = { ...driverWith(() => {}), [method]: hang };
  const report = await checkImplementation(counter(), driver, { signal: controller.signal });
  expect(report).toMatchObject({
    verdict: "inconclusive",
    stoppedBy: "interrupted",
    pending: { call: `\`${method}\`` },
  });
});

test("a signal that is aborted already runs nothing", async () => {
  const report = await checkImplementation(counter(), driverWith(never), { signal: AbortSignal.abort() });
  expect(report).toMatchObject({ verdict: "inconclusive", stoppedBy: "interrupted", states: 0, steps: 0 });
});

test("a divergence is kept when the test is stopped while shortening it", async () => {
  const controller = new AbortController();
  const fail = () => {
    controller.abort();
    throw new Error("Full.");
  };
  const report = await checkImplementation(counter(), driverWith(fail), { signal: controller.signal });
  expect(report).toViolate();
  expect(report.divergence).toEqual({
    trace: expect.anything(),
    reason: expect.stringContaining("Full."),
    shortest: false,
  });
  expect(report.pending).toBeUndefined();
});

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
