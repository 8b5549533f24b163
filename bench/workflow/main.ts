// Times `rmc verify`, as a whole process, against its targets. It exits 1 if a median misses one.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { grouped } from "../../src/base/text.ts";
import { formatDuration } from "../../src/base/units.ts";
import { renderColumns } from "../../src/formats/text/layout.ts";
import { packagePath } from "../../src/host/package.ts";
import type { StepInput, WorkflowInput } from "../../src/tools/workflow/schema.ts";

const RUNS = 3;
const BIN = packagePath("dist/esm/bin.js");

/** A first step, two branches of five with an approval each, and a join. */
function twelve(effect: StepInput["effect"], runtime: WorkflowInput["runtime"] = {}): WorkflowInput {
  const branch = (name: string): StepInput[] =>
    [1, 2, 3, 4, 5].map((n) => ({
      id: `${name}${n}`,
      needs: [n === 1 ? "open" : `${name}${n - 1}`],
      approval: n === 2,
    }));
  const steps = [
    { id: "open" },
    ...branch("legal"),
    ...branch("finance"),
    { id: "pay", needs: ["legal5", "finance5"] },
  ];
  return {
    steps: steps.map((step) => ({ ...step, effect })),
    runtime: { workers: 2, deliveries: 2, answers: "by-id", crashes: 2, ...runtime },
  };
}

function hundred(effect: StepInput["effect"]): WorkflowInput {
  return { steps: Array.from({ length: 100 }, (_, index) => ({ id: `step${index + 1}`, effect })) };
}

const CASES = [
  { name: "12 steps, plain", workflow: twelve("plain"), flags: [], code: 1, seconds: 5 },
  { name: "12 steps, keyed", workflow: twelve("keyed"), flags: [], code: 0, seconds: 5 },
  {
    name: "12 steps, keyed, with leases",
    workflow: twelve("keyed", { claim: "read-path", lease: true }),
    flags: [],
    code: 0,
  },
  { name: "12 steps, plain, --suggest", workflow: twelve("plain"), flags: ["--suggest"], code: 1, seconds: 60 },
  { name: "100 steps, plain", workflow: hundred("plain"), flags: [], code: 1, seconds: 5 },
  { name: "100 steps, keyed", workflow: hundred("keyed"), flags: [], code: 0, seconds: 5 },
];

function measure({ name, workflow, flags, code, seconds }: (typeof CASES)[number], file: string): string[] {
  writeFileSync(file, JSON.stringify(workflow));
  const runs = Array.from({ length: RUNS }, () => {
    const started = performance.now();
    const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, "verify", file, ...flags], {
      encoding: "utf8",
    });
    const states = /Searched all ([\d,]+) states/.exec(stdout)?.[1];
    if (status !== code || !states) throw new Error(`"${name}" exited ${status}, not ${code}.\n${stdout}${stderr}`);
    return { milliseconds: performance.now() - started, states };
  });
  const { milliseconds, states } = runs.sort((a, b) => a.milliseconds - b.milliseconds)[Math.floor(RUNS / 2)];
  if (seconds === undefined) return [name, states, formatDuration(milliseconds), "none", ""];
  const isMet = milliseconds < seconds * 1000;
  if (!isMet) process.exitCode = 1;
  return [name, states, formatDuration(milliseconds), `${grouped(seconds)} s`, isMet ? "met" : "MISSED"];
}

const folder = mkdtempSync(join(tmpdir(), "rmc-bench-"));
try {
  const rows = CASES.map((item) => measure(item, join(folder, "workflow.json")));
  console.log(renderColumns([["rmc verify", "states", `median of ${RUNS}`, "target", ""], ...rows], ""));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
