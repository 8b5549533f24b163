// Times scenarios against their targets, and sets them beside fast-check's scheduler.
// Arguments choose among its parts: handlers, fast-check, graphs and applications.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { check, type Report } from "rmc";
import { unknownChoice } from "../../src/base/errors.ts";
import { grouped } from "../../src/base/text.ts";
import { formatBytes, formatDuration } from "../../src/base/units.ts";
import { renderColumns } from "../../src/formats/text/layout.ts";
import { packagePath } from "../../src/host/package.ts";
import { type Bench, median, race, type Timing } from "../measure.ts";
import { startPostgres } from "../postgres.ts";
import { ROWS, type Row, scenarioFor } from "./handlers.ts";
import { applications, binIn, prepareProject, project, projectBin } from "./project.ts";
import { sample } from "./sampled.ts";
import { timeTree } from "./tree.ts";

const RUNS = 3;
const SEEDS = 50;
const GRAPHS = [
  { file: "three-nodes.mjs", violates: "EO:pay", seconds: 10 },
  { file: "agent.mjs", violates: "EO:refund", seconds: 30, bytes: 600 * 2 ** 20 },
];
/** A step in which a call takes effect. */
const LANDING = /^(unanswered |late |lost reply to )?\w+\.\w+( #\d+)?$/;

function requireVerdicts(name: string, { complete, properties }: Report, violates: string | undefined): void {
  if (!complete) throw new Error(`The search of "${name}" was cut short.`);
  for (const { id, verdict } of properties) {
    const expected = id === violates ? "violated" : "holds";
    if (verdict !== expected) throw new Error(`In "${name}", the verdict on "${id}" is ${verdict}, not ${expected}.`);
  }
}

/** Times `rmc explore` as a whole process. */
function explore(bench: Bench, name: string, [bin, ...args]: string[], violates?: string): Timing & { states: string } {
  let states = "";
  const read = (output: string): undefined => {
    const report: Report = JSON.parse(output);
    requireVerdicts(name, report, violates);
    states = grouped(report.states);
  };
  const command = [process.execPath, bin, "explore", ...args, "--json"];
  const [timing] = race(bench, [{ name, command, exit: violates ? 1 : 0, read }]);
  return { ...timing, states };
}

const judge = (isMet: boolean): string => (isMet ? "met" : "MISSED");

function handlers(scratch: string): string[][] {
  const args = [packagePath("dist/esm/bin.js"), packagePath("bench/scenario/handlers.ts")];
  const rows = ROWS.map(({ name, violates }, index) => {
    const { states, median } = explore({ runs: RUNS, scratch }, name, [...args, "--set", `row=${index}`], violates);
    return [name, violates ?? "nothing", states, formatDuration(median), "1 s", judge(median < 1000)];
  });
  return [["rmc explore, whole process", "violates", "states", `median of ${RUNS}`, "target", ""], ...rows];
}

async function graphs(scratch: string): Promise<string[][]> {
  await prepareProject();
  const rows = GRAPHS.map(({ file, violates, seconds, bytes: most }) => {
    const { states, median, bytes } = explore({ runs: 1, scratch }, file, [projectBin, join(project, file)], violates);
    const target = most ? `${seconds} s, ${formatBytes(most)}` : `${seconds} s`;
    const isMet = median < seconds * 1000 && bytes <= (most ?? bytes);
    return [file, states, formatDuration(median), formatBytes(bytes), target, judge(isMet)];
  });
  return [["rmc explore, whole process", "states", "one run", "peak memory", "target", ""], ...rows];
}

/** The Stripe example, fixed and broken. The first run of all also makes PGlite's cache. */
async function webhooks(scratch: string): Promise<string[][]> {
  await prepareProject(applications);
  const copy = mkdtempSync(join(applications, "example-"));
  cpSync(packagePath("examples/applications"), copy, { recursive: true });
  rmSync(join(applications, "node_modules/.cache/rmc"), { recursive: true, force: true });
  const server = await startPostgres(scratch);
  const cases = [
    { name: "PGlite, first run", runs: 1, seconds: 10, most: 600 * 2 ** 20 },
    { name: "PGlite", seconds: 10, most: 600 * 2 ** 20 },
    { name: "PGlite, no key", violates: "charged once", seconds: 10, most: 600 * 2 ** 20 },
    { name: "PGlite, no timeout", timeouts: 0, seconds: 10, most: 600 * 2 ** 20 },
    { name: "PGlite, no key, no timeout", timeouts: 0, violates: "charged once", seconds: 10, most: 600 * 2 ** 20 },
    { name: "server", url: server.url, seconds: 30 },
    { name: "server, no key", url: server.url, violates: "charged once", seconds: 30 },
  ];
  const rows = [["the webhook, all processes", "states", "median", "peak memory", "target", ""]];
  try {
    for (const { name, runs = RUNS, timeouts = 1, url, violates, seconds, most } of cases) {
      const args = [
        "explore",
        join(copy, "stripe/webhook.ts"),
        "--json",
        "--set",
        `timeouts=${timeouts}`,
        ...(violates ? ["--fault", "no-key"] : []),
      ];
      const all = [];
      while (all.length < runs)
        all.push(await timeTree([process.execPath, binIn(applications), ...args], { TEST_DATABASE_URL: url }));
      const reports = all.map(({ output }): Report => JSON.parse(output));
      for (const report of reports) requireVerdicts(name, report, violates);
      const [time, bytes] = [median(all.map((each) => each.milliseconds)), Math.max(...all.map((each) => each.bytes))];
      const target = most ? `${seconds} s, ${formatBytes(most)}` : `${seconds} s`;
      const isMet = time <= seconds * 1000 && bytes <= (most ?? bytes);
      rows.push([name, grouped(reports[0].states), formatDuration(time), formatBytes(bytes), target, judge(isMet)]);
    }
    return rows;
  } finally {
    rmSync(copy, { recursive: true });
    await server.stop();
  }
}

/** The time of a warm search of every state, and the calls that take effect in its counterexample. */
async function searched(row: Row): Promise<string[]> {
  const times: number[] = [];
  let calls = 0;
  for (let run = 0; run <= RUNS; run++) {
    const started = performance.now();
    const report = await check(scenarioFor(row));
    if (run > 0) times.push(performance.now() - started);
    requireVerdicts(row.name, report, row.violates);
    const steps = report.properties.find(({ id }) => id === row.violates)?.trace?.steps ?? [];
    calls = steps.filter(({ action }) => LANDING.test(action)).length;
  }
  return [milliseconds(times), String(calls)];
}

/** How many tests find the bug, the median time of a test, and the median and most calls in a counterexample. */
async function sampled(row: Row): Promise<string[]> {
  const samples = [];
  for (let seed = 1; seed <= SEEDS; seed++) samples.push(await sample(row, seed));
  const lengths = samples.flatMap(({ calls }) => calls ?? []);
  const calls = lengths.length > 0 ? `${median(lengths)} (${Math.max(...lengths)})` : "";
  return [`${lengths.length} of ${SEEDS}`, milliseconds(samples.map((each) => each.milliseconds)), calls];
}

const milliseconds = (times: readonly number[]): string => `${median(times).toFixed(1)} ms`;

async function beside(): Promise<string[][]> {
  const rows = [["in a warm process", "rmc", "calls", "fast-check finds it", "median", "calls (most)"]];
  for (const row of ROWS) {
    if (row.violates) rows.push([row.name, ...(await searched(row)), ...(await sampled(row))]);
    else if ((await sample(row, 1)).calls !== undefined) throw new Error(`fast-check faults the sound "${row.name}".`);
  }
  return rows;
}

const PARTS: Record<string, (scratch: string) => string[][] | Promise<string[][]>> = {
  handlers,
  "fast-check": beside,
  graphs,
  applications: webhooks,
};

const scratch = mkdtempSync(join(tmpdir(), "rmc-bench-"));
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
    if (!Object.hasOwn(PARTS, name)) throw unknownChoice("argument", name, Object.keys(PARTS));
    console.log(`${renderColumns(await PARTS[name](scratch), "")}\n`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
