// Times `rmc verify`, as a whole process, against its targets.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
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

/** An approval at every tenth step. Bare answers break APPROVED from the twentieth on, and plain effects every EO. */
function long(length: number, effect: StepInput["effect"], answers: "bare" | "by-id"): WorkflowInput {
  const steps = Array.from({ length }, (_, index) => ({ id: `step${index + 1}`, effect, approval: index % 10 === 9 }));
  return { steps, runtime: { workers: 2, deliveries: 2, answers } };
}

interface Case {
  readonly name: string;
  readonly workflow: WorkflowInput;
  readonly flags?: readonly string[];
  readonly code: number;
  readonly seconds?: number;
  /** It may take this many times as long as the case before. */
  readonly times?: number;
}

const LENGTHS = (
  [
    ["keyed", "by-id", 0],
    ["keyed", "bare", 1],
    ["plain", "bare", 1],
  ] as const
).flatMap(([effect, answers, code]): Case[] =>
  [20, 200].map((length) => ({
    name: `${length} steps, 2 workers, ${effect}, ${answers} answers`,
    workflow: long(length, effect, answers),
    code,
    ...(length === 200 && { times: 20 }),
  })),
);

const CASES: readonly Case[] = [
  { name: "12 steps, plain", workflow: twelve("plain"), code: 1, seconds: 5 },
  { name: "12 steps, keyed", workflow: twelve("keyed"), code: 0, seconds: 5 },
  {
    name: "12 steps, keyed, with leases",
    workflow: twelve("keyed", { claim: "read-path", lease: true }),
    code: 0,
  },
  { name: "12 steps, plain, --suggest", workflow: twelve("plain"), flags: ["--suggest"], code: 1, seconds: 60 },
  { name: "100 steps, plain", workflow: hundred("plain"), code: 1, seconds: 5 },
  { name: "100 steps, keyed", workflow: hundred("keyed"), code: 0, seconds: 5 },
  ...LENGTHS,
];

function measure({ name, workflow, flags = [], code }: Case, file: string): { milliseconds: number; states: string } {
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
  return runs.sort((a, b) => a.milliseconds - b.milliseconds)[Math.floor(RUNS / 2)];
}

/** The target, and whether it is met. */
function judge({ seconds, times }: Case, milliseconds: number, before: number): string[] {
  if (seconds === undefined && times === undefined) return ["none", ""];
  const isMet = times === undefined ? milliseconds < (seconds as number) * 1000 : milliseconds <= times * before;
  const target =
    times === undefined ? `${seconds} s` : `${times}× the above; is ${(milliseconds / before).toFixed(1)}×`;
  return [target, isMet ? "met" : "MISSED"];
}

const folder = mkdtempSync(join(tmpdir(), "rmc-bench-"));
try {
  const results = CASES.map((item) => measure(item, join(folder, "workflow.json")));
  const rows = results.map(({ milliseconds, states }, index) => [
    CASES[index].name,
    states,
    formatDuration(milliseconds),
    ...judge(CASES[index], milliseconds, results[index - 1]?.milliseconds),
  ]);
  console.log(renderColumns([["rmc verify", "states", `median of ${RUNS}`, "target", ""], ...rows], ""));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
