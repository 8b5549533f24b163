import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { modelFrames } from "../../src/host/stalls/frames.ts";
import { start } from "../support/cli.ts";
import { root, scratch } from "../support/files.ts";

const IN_HANG = /in the model's code:\n {4}at hang \(.*stuck\.ts:4:\d+\)\n/;

/** A counter whose code calls `hang`, on line 4, in the places given. It says so first, unless `HEALED` is set. */
function project({ loading = "false", stepping = "false", top = 9, wait = "for (;;);" }) {
  const cwd = scratch();
  const text = `import { family, model, t } from "rmc";
    import { writeSync } from "node:fs";
    import { isMainThread } from "node:worker_threads";
    function hang() { if (process.env.HEALED) return; writeSync(2, "hanging\\n"); ${wait} }
    if (${loading}) hang();
    export default family({ name: "stuck", faults: { spin: "never returns" }, build: ({ faults }) =>
      model({ state: { n: t.int(0, ${top}) }, init: { n: 0 } })
        .action("up", { when: (s) => s.n < ${top}, run(s) { if (s.n >= 0 && ${stepping}) hang(); s.n++; } })
        .action("double", { when: (s) => 2 * s.n < ${top}, run(s) { s.n *= 2; } })
        .invariant("natural", (s) => s.n >= 0) });`;
  writeFileSync(join(cwd, "stuck.ts"), text);
  writeFileSync(join(cwd, "run.log"), "up\n");
  return cwd;
}

function run(command, cwd, options = {}) {
  const running = start(command.split(" "), { cwd, ...options });
  onTestFinished(() => void running.child.kill("SIGKILL"));
  const says = (text) => expect.poll(() => running.output.stderr, { timeout: 60_000 }).toContain(text);
  return { ...running, says };
}

async function expectStopped({ done }, cause) {
  const { code, stderr } = await done;
  expect(stderr).toContain(`Inconclusive: stopped by ${cause}`);
  expect(stderr).toMatch(IN_HANG);
  expect(stderr).not.toMatch(/debugger|before it had a result/);
  expect(code).toBe(3);
}

describe("--max-time ends an endless loop", () => {
  test.each(["explore", "matrix", "simulate"])("in an action, under rmc %s", async (command) => {
    await expectStopped(run(`${command} stuck.ts --max-time 100ms`, project({ stepping: "s.n === 3" })), "--max-time");
  });

  test("while the file loads", async () => {
    await expectStopped(run("explore stuck.ts --max-time 100ms", project({ loading: "true" })), "--max-time");
  });

  test("in one check of a sweep, and the others go on", async () => {
    const cwd = project({ stepping: "!faults.spin" });
    const { code, stdout, stderr } = await run("sweep stuck.ts --max-time 1s --workers 1 --json", cwd).done;
    expect(JSON.parse(stdout).cells.map((cell) => cell.stoppedBy ?? cell.verdict)).toEqual(["max-time", "holds"]);
    expect([code, stderr]).toEqual([3, expect.stringMatching(IN_HANG)]);
  });

  test("or a wait at the top of the file", async () => {
    const cwd = project({ loading: "await new Promise(() => setInterval(() => {}, 1000))" });
    const { code, stderr } = await run("explore stuck.ts --max-time 100ms", cwd).done;
    expect([code, stderr]).toEqual([3, "Inconclusive: stopped by --max-time, while the model was loading.\n"]);
  });
});

describe("SIGTERM ends an endless loop", () => {
  test.each([
    ["explore stuck.ts", { stepping: "true" }],
    ["explore stuck.ts --workers 2 --no-cache", { stepping: "!isMainThread", top: 50_000_000 }],
    ["faults stuck.ts", { loading: "true" }],
    ["replay run.log stuck.ts", { stepping: "true" }],
    ["step stuck.ts", { stepping: "true" }],
  ])("under rmc %s", async (command, where) => {
    const running = run(command, project(where), { input: "up\n" });
    await running.says("hanging");
    // Until the watchdog's thread is up, the signal ends the process with no message.
    await new Promise((resume) => setTimeout(resume, 500));
    running.child.kill("SIGTERM");
    await expectStopped(running, "SIGTERM");
  });

  test("and leaves a saved search that can go on", async () => {
    const cwd = project({ stepping: "s.n === 7" });
    const command = "explore stuck.ts --checkpoint saved --json";
    const saved = () =>
      readdirSync(join(cwd, "saved"))
        .filter((name) => !name.startsWith("lock"))
        .map((name) => readFileSync(join(cwd, "saved", name)));
    const env = { HEALED: "1" };
    await run(`${command} --max-depth 2`, cwd, { env }).done;
    const before = saved();
    const running = run(command, cwd);
    await running.says("hanging");
    running.child.kill("SIGTERM");
    await expectStopped(running, "SIGTERM");
    expect([before.length > 0, saved()]).toEqual([true, before]);
    expect(JSON.parse((await run(command, cwd, { env }).done).stdout)).toMatchObject({ verdict: "holds", states: 10 });
  });

  test.each(["isMainThread", "!isMainThread"])(
    "or, with SIGKILL, a system call that never returns, if %s",
    async (stepping) => {
      const wait = 'writeSync(2, "reading"); require("node:fs").readFileSync("pipe");';
      const cwd = project({ stepping, wait, top: 50_000_000 });
      execFileSync("mkfifo", ["pipe"], { cwd });
      const running = run("explore stuck.ts --workers 2 --no-cache", cwd);
      await running.says("reading");
      running.child.kill("SIGTERM");
      expect(await running.done).toMatchObject({
        signal: "SIGKILL",
        stderr: expect.stringContaining("in a system call"),
      });
    },
  );
});

test("one Ctrl-C says what it waits for, and a second quits", async () => {
  const running = run("explore stuck.ts", project({ stepping: "true" }));
  await running.says("hanging");
  running.child.kill("SIGINT");
  await running.says("Press Ctrl-C again");
  running.child.kill("SIGINT");
  await expectStopped(running, "Ctrl-C");
});

test("the model's frames are the user's own, or else those of a package that is not rmc's", () => {
  const stack = (...frames) => ["Error", ...frames].join("\n    at ");
  const ours = [
    "<anonymous>:1:1",
    `Visitor.run (file://${root}/dist/esm/chunks/engine.js:1:2)`,
    "onMessage (/app/node_modules/piscina/dist/worker.js:3:4)",
    "process.processTicks (node:internal/process/task_queues:5:6)",
    "async file:///app/model.js:7:8",
  ];
  const library = "sortBy (/app/node_modules/lodash/lodash.js:9:1)";
  expect(modelFrames(stack(...ours))).toEqual([]);
  expect(modelFrames(stack(library, ...ours))).toEqual([library]);
  expect(modelFrames(stack(library, "Object.run (file:///my%20app/m.js:2:3)", ...ours))).toEqual([
    "run (/my app/m.js:2:3)",
  ]);
});
