// Each checker as a contender, at its best exact settings. The peers are compiled here, before any timing.
import { copyFileSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../src/host/package.ts";
import type { Report } from "../src/results/reports.ts";
import { type Bench, type Contender, type Counts, execute } from "./measure.ts";

export const RMC = [process.execPath, packagePath("dist/esm/bin.js")];

/** The path of a file in bench/models, as it was written and not as it was built. */
export function modelFile(name: string): string {
  return packagePath("bench/models", name);
}

/** `rmc explore`, which must finish its search with the exit code `exit`. */
export function rmc(name: string, args: readonly string[], exit = 0): Contender {
  const read = (output: string): Counts => {
    const report = JSON.parse(output) as Report;
    if (!report.complete) throw new Error(`${name} was stopped by ${report.stoppedBy}.`);
    return report;
  };
  return { name, command: [...RMC, "explore", ...args, "--json"], exit, read };
}

const OPTIMISE = ["-O3", "-march=native", "-w"];
// Every step of these models touches shared variables, so partial-order reduction would only cost time.
const SPIN_ALWAYS = ["-DNOREDUCE", "-DNOBOUNDCHECK", "-DMEMLIM=16384"];
const SPIN_SAFETY = ["-DSAFETY", "-DNOFAIR", "-DNOCLAIM", "-DNOCOMP"];

export interface SpinModel {
  readonly file: string;
  /** The hash table has 2 to this power slots. */
  readonly tableBits: number;
  /** A little over the depth that its depth-first search reaches. */
  readonly depth: number;
}

export function spinDepthFirst(bench: Bench, model: SpinModel): Contender {
  return { name: "Spin, depth-first", command: compileSpin(bench, model, [], SPIN_SAFETY), read: readSpin };
}

export function spinBreadthFirst(bench: Bench, model: SpinModel): Contender {
  const command = compileSpin(bench, model, [], [...SPIN_SAFETY, "-DBFS"]);
  return { name: "Spin, breadth-first", command, read: readSpin };
}

/** The search for an acceptance cycle under weak fairness. It counts the states of a product, not the model's. */
export function spinFairCycles(bench: Bench, model: SpinModel): Contender {
  const command = [...compileSpin(bench, model, ["-DFAIR"], []), "-a", "-f"];
  return { name: "Spin, weak fairness", command, read: (output) => void readSpin(output) };
}

/** The counts of the model that `spinFairCycles` searches, without its property. */
export function spinFairModel(bench: Bench, model: SpinModel): Contender {
  const command = compileSpin(bench, model, ["-DFAIR"], [...SPIN_SAFETY, "-DBFS"]);
  return { name: "Spin, to count the states", command, read: readSpin };
}

/** On every core. Its set of states starts at `capacity` bytes, so that it need not grow. */
export function rumur({ scratch }: Bench, file: string, capacity: number): Contender {
  const folder = mkdtempSync(join(scratch, "rumur-"));
  const off = ["deadlock-detection", "symmetry-reduction", "counterexample-trace", "pack-state"].flatMap((name) => [
    `--${name}`,
    "off",
  ]);
  execute(["rumur", ...off, "--set-capacity", String(capacity), "--output", "verifier.c", modelFile(file)], folder);
  const flags = [...OPTIMISE, "-std=c11", "-fwhole-program", ...(process.arch === "x64" ? ["-mcx16"] : [])];
  execute(["gcc", ...flags, "-o", "verifier", "verifier.c", "-lpthread", "-latomic"], folder);
  const read = (output: string): Counts => {
    const match = /No error found.*?(\d+) states, (\d+) rules fired/s.exec(output);
    if (!match) throw new Error(`Rumur did not finish cleanly:\n${output.slice(-2000)}`);
    return { states: Number(match[1]), transitions: Number(match[2]) };
  };
  return { name: "Rumur", command: [join(folder, "verifier")], read };
}

function compileSpin({ scratch }: Bench, model: SpinModel, defines: string[], flags: string[]): string[] {
  const folder = mkdtempSync(join(scratch, "spin-"));
  copyFileSync(modelFile(model.file), join(folder, model.file));
  execute(["spin", ...defines, "-a", model.file], folder);
  execute(["gcc", ...OPTIMISE, ...SPIN_ALWAYS, ...flags, "-o", "pan", "pan.c"], folder);
  return [join(folder, "pan"), "-n", `-w${model.tableBits}`, `-m${model.depth}`];
}

/** Spin exits 0 whatever it finds. It counts reaching the initial state as a transition. */
function readSpin(output: string): Counts {
  const match = /errors: 0\s+(\S+) states, stored.*?(\S+) transitions/s.exec(output);
  if (!match || /too small|not completed|out of memory|MEMLIM bound/.test(output)) {
    throw new Error(`Spin did not finish cleanly:\n${output.slice(-2000)}`);
  }
  return { states: Number(match[1]), transitions: Number(match[2]) - 1 };
}
