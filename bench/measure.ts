// Times whole processes, in turn, and checks what each found.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { grouped } from "../src/base/text.ts";
import { formatDuration } from "../src/base/units.ts";

export interface Counts {
  readonly states: number;
  readonly transitions: number;
}

export interface Contender {
  readonly name: string;
  readonly command: readonly string[];
  /** The exit code of a run that went well. By default 0. */
  readonly exit?: number;
  /** Reads the output. It throws if the search was cut short, and gives the counts if they are the model's own. */
  readonly read?: (output: string) => Counts | undefined;
}

export interface Timing {
  readonly name: string;
  /** One for each run. */
  readonly milliseconds: readonly number[];
  readonly median: number;
  /** The most resident memory in any run. */
  readonly bytes: number;
}

export interface Bench {
  readonly runs: number;
  /** A folder for compiled peers. */
  readonly scratch: string;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Runs a program to its end, and gives its output. */
export function execute([program, ...args]: readonly string[], cwd: string, exit = 0): string {
  const run = spawnSync(program, args, { cwd, encoding: "utf8", maxBuffer: 2 ** 28 });
  if (run.error) {
    const advice = "On Debian: apt-get install spin rumur gcc time";
    throw new Error(`Could not run ${program}: ${run.error.message}. ${advice}`);
  }
  if (run.status === exit) return run.stdout;
  const output = (run.stdout + run.stderr).slice(-2000);
  throw new Error(`${[program, ...args].join(" ")} ended with ${run.signal ?? run.status}:\n${output}`);
}

/**
 * Runs each contender once, and then each again, so that a slow spell on the machine falls on all alike. Every run
 * must find the `expected` counts.
 */
export function race({ runs, scratch }: Bench, contenders: readonly Contender[], expected?: Counts): Timing[] {
  const samples = contenders.map(() => ({ milliseconds: [] as number[], bytes: 0 }));
  for (let run = 1; run <= runs; run++) {
    contenders.forEach((contender, index) => {
      const { milliseconds, bytes, output } = timeOnce(contender, scratch);
      const counts = contender.read?.(output);
      if (counts && expected) requireCounts(contender.name, counts, expected);
      samples[index].milliseconds.push(milliseconds);
      samples[index].bytes = Math.max(samples[index].bytes, bytes);
      if (milliseconds > 1000)
        console.error(`  run ${run} of ${runs}: ${contender.name}, ${formatDuration(milliseconds)}`);
    });
  }
  return samples.map((sample, i) => ({ name: contenders[i].name, ...sample, median: median(sample.milliseconds) }));
}

export function describeCounts({ states, transitions }: Counts): string {
  return `${grouped(states)} states and ${grouped(transitions)} transitions`;
}

function requireCounts(name: string, found: Counts, expected: Counts): void {
  if (found.states === expected.states && found.transitions === expected.transitions) return;
  throw new Error(`${name} found ${describeCounts(found)}, not ${describeCounts(expected)}.`);
}

function timeOnce(
  { command, exit }: Contender,
  scratch: string,
): { milliseconds: number; bytes: number; output: string } {
  const peakFile = join(scratch, "peak");
  const started = performance.now();
  const output = execute(["time", "--quiet", "--format=%M", `--output=${peakFile}`, ...command], scratch, exit);
  const milliseconds = performance.now() - started;
  return { milliseconds, bytes: 1024 * Number(readFileSync(peakFile, "utf8")), output };
}
