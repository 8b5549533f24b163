// `rmc induct --unbounded`, with the real solver.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { contract } from "rmc";
import { afterAll, describe, expect, test, vi } from "vitest";
import { proveWith } from "../../src/tools/proof/prove.ts";
import { SolverProcess } from "../../src/tools/proof/solver-process.ts";
import { rmc, start } from "../support/cli.ts";
import { root, scratch } from "../support/files.ts";
import { run } from "../support/programs.ts";

const PROVE = ["induct", "--unbounded"];

describe("one solver for many queries", () => {
  const solver = new SolverProcess();
  afterAll(() => solver.close());
  const ask = (query) => solver.ask(query);
  const edited = (from, to) => (query) => ask({ ...query, text: query.text.replaceAll(from, to) });
  const patiently = { maxTime: 100_000 };

  test("the invariant is proved", async () => {
    expect(await proveWith(ask, patiently)).toEqual({
      ...{ schema: 1, kind: "induction", model: "contract", params: {}, faults: [], warnings: [] },
      ...{ verdict: "holds", bounded: false },
      obligations: ["initial", "preserved", "sufficient"].map((id) => ({ id, verdict: "holds" })),
    });
  });

  test.each(Object.keys(contract.faults))("%s gets a step that breaks a clause, and no proof", async (fault) => {
    const { verdict, obligations } = await proveWith(ask, { ...patiently, faults: [fault] });
    expect(verdict).toBe("violated");
    expect(obligations[1]).toMatchObject({
      broken: expect.any(String),
      params: { tasks: 2 },
      trace: { steps: [{ text: expect.any(String) }] },
    });
  });

  test.each([
    ["contradictory hypotheses", "(<= gate tasks)", "(< tasks 0)", "vacuous"],
    ["a step that is never possible", "(not asked)", "(not asked) asked", "vacuous"],
    ["a wrong initial state", "(next 1)", "(next 2)", "not one in the model"],
    ["a property that does not follow", "(<= (select effects gate) 1)", "(<= (select effects gate) 0)", "not one in"],
    ["a garbled name", "(assert (not", "(assert (n?t", "z3-solver failed"],
    ["a lost assertion", "(assert (not", "; ", "read 1 of 2 assertions"],
  ])("a text with %s is an error", async (_, from, to, words) => {
    const message = expect.stringContaining(words);
    await expect(proveWith(edited(from, to), patiently)).rejects.toMatchObject({ code: "solver-failed", message });
  });
});

test("a fault exits 1, with the step in the model's words", async () => {
  const { code, stdout } = await rmc([...PROVE, "--fault", "replay-on-crash", "--max-time", "100s"]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/tasks=2.*crash\(replay\) +the process dies.*Now this is false: the frontier is the step/s);
});

test("the time limit exits 3", async () => {
  const { code, stdout } = await rmc([...PROVE, "--max-time", "1ms", "--json"]);
  expect([code, JSON.parse(stdout)]).toMatchObject([3, { verdict: "inconclusive", stoppedBy: "max-time" }]);
});

test.each([
  ["--unbounded --preset tiny", "--preset contradicts"],
  ["--unbounded --set tasks=4", "--set contradicts"],
  ["--unbounded --max-states 9", "--max-states contradicts"],
  ["--unbounded --no-cache", "--no-cache contradicts"],
  ["--unbounded --fault replay", "Unknown fault"],
  ["--max-time 1s", "needs --unbounded"],
])("%s is refused", async (flags, words) => {
  expect(await rmc(["induct", ...flags.split(" ")])).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
});

test("the solver is found in the project, and one that is missing, old, broken or stuck gives no proof", async () => {
  const [copy, project] = [scratch(), scratch()];
  for (const part of ["package.json", "dist/esm"]) {
    cpSync(join(root, part), join(copy, part), { recursive: true, filter: (path) => !path.endsWith("types") });
  }
  mkdirSync(join(copy, "node_modules"));
  for (const name of readdirSync(join(root, "node_modules")).filter((each) => each !== "z3-solver")) {
    symlinkSync(join(root, "node_modules", name), join(copy, "node_modules", name));
  }
  const bin = join(copy, "dist/esm/bin.js");
  const install = (version, code) => {
    const folder = join(project, "node_modules/z3-solver");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), JSON.stringify({ version }));
    writeFileSync(join(folder, "index.js"), code);
  };
  const expectError = async (words) =>
    expect(await run(process.execPath, [bin, ...PROVE], { cwd: project })).toEqual({
      code: 2,
      output: expect.stringContaining(words),
    });

  await expectError("npm install --save-dev z3-solver");
  install("4.8.17", "");
  await expectError("needs z3-solver 5.0.0 or later");
  install("5.5.0", "process.exit(0)");
  await expectError("Its process ended with code 0");

  install("5.5.0", 'require("fs").writeFileSync("pid", String(process.pid)); for (;;);');
  const { child, done } = start(PROVE, { cwd: project, script: bin });
  const pidFile = join(project, "pid");
  const pid = await vi.waitUntil(() => existsSync(pidFile) && Number(readFileSync(pidFile, "utf8")), 30_000);
  child.kill("SIGINT");
  expect(await done).toMatchObject({ code: 3, stdout: expect.stringContaining("The solver was interrupted.") });
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});
