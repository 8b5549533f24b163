// What each suite runs, and the targets that it is held to.
import { availableParallelism } from "node:os";
import { formatBytes } from "../src/base/units.ts";
import { packagePath } from "../src/host/package.ts";
import {
  modelFile,
  RMC,
  rmc,
  rumur,
  type SpinModel,
  spinBreadthFirst,
  spinDepthFirst,
  spinFairCycles,
  spinFairModel,
} from "./checkers.ts";
import { type Bench, type Counts, describeCounts, execute, median, race, type Timing } from "./measure.ts";
import { atLeast, atMost, fastest, perSecond, printTimings, seconds, type Target, times } from "./scores.ts";

const MiB = 2 ** 20;
const GiB = 2 ** 30;

const PAPER = ["--preset", "paper"];
const PAPER_SAFETY = [...PAPER, "--no-liveness"];

const COUNTS = {
  paper: { states: 7_435_360, transitions: 14_753_519 },
  "replay-on-crash": { states: 148_691_686, transitions: 296_481_525 },
  "nondeterministic-recovery": { states: 147_460_375, transitions: 293_074_948 },
  billion: { states: 1_023_107_764, transitions: 2_043_276_003 },
  "filter-lock": { states: 5_370_498, transitions: 20_885_936 },
  transfers: { states: 2_035_800, transitions: 87_403_680 },
} satisfies Record<string, Counts>;

const SPIN = {
  contract: { file: "contract.pml", tableBits: 24, depth: 100 },
  "filter-lock": { file: "filter-lock.pml", tableBits: 24, depth: 500_000 },
  "fair-lock": { file: "filter-lock.pml", tableBits: 25, depth: 1_600_000 },
  transfers: { file: "transfers.pml", tableBits: 22, depth: 2_100_000 },
} satisfies Record<string, SpinModel>;

export function contract(bench: Bench): Target[] {
  const onTwo = availableParallelism() === 2 ? [] : [rmc("rmc, 2 workers", [...PAPER_SAFETY, "--workers", "2"])];
  const contenders = [
    spinDepthFirst(bench, SPIN.contract),
    spinBreadthFirst(bench, SPIN.contract),
    rumur(bench, "contract.m", GiB),
    rmc("rmc", PAPER_SAFETY),
    rmc("rmc, with liveness", PAPER),
    rmc("rmc, 1 worker", [...PAPER_SAFETY, "--workers", "1"]),
    ...onTwo,
  ];
  const timings = race(bench, contenders, COUNTS.paper);
  const [depthFirst, breadthFirst, , safety, live, one, two = safety] = timings;
  const spin = fastest([depthFirst, breadthFirst]);
  printTimings(`The contract's paper preset: ${describeCounts(COUNTS.paper)}`, timings, spin);
  return [
    atMost("paper preset: time against Spin's fastest", safety.median / spin.median, 0.3, times),
    atMost("paper preset: memory", safety.bytes, 250 * MiB, formatBytes),
    atLeast("paper preset: speed of 2 workers against 1", one.median / two.median, 1.6, times),
    atMost("paper preset: time with liveness against without", live.median / safety.median, 3, times),
    atMost("paper preset: memory with liveness", live.bytes, 1.5 * GiB, formatBytes),
  ];
}

/** These show whether the speed is general. */
export function models(bench: Bench): Target[] {
  return (["filter-lock", "transfers"] as const).map((name) => {
    const safety = [modelFile(`${name}.ts`), "--no-liveness"];
    const contenders = [
      spinDepthFirst(bench, SPIN[name]),
      spinBreadthFirst(bench, SPIN[name]),
      rmc("rmc", safety),
      rmc("rmc, 1 worker", [...safety, "--workers", "1"]),
    ];
    const timings = race(bench, contenders, COUNTS[name]);
    const spin = fastest(timings.slice(0, 2));
    printTimings(`${name}: ${describeCounts(COUNTS[name])}`, timings, spin);
    return atMost(`${name}: time against Spin's fastest`, timings[2].median / spin.median, 0.35, times);
  });
}

export function liveness(bench: Bench): Target[] {
  const counts = COUNTS["filter-lock"];
  race({ ...bench, runs: 1 }, [spinFairModel(bench, SPIN["fair-lock"])], counts);
  const contenders = [
    spinFairCycles(bench, SPIN["fair-lock"]),
    rmc("rmc", [modelFile("filter-lock.ts"), "--property", "no starvation"]),
  ];
  const [spin, ours] = race(bench, contenders, counts);
  printTimings(`No starvation in filter-lock: ${describeCounts(counts)}`, [spin, ours], spin);
  return [atMost("liveness on a cyclic model: time against Spin", ours.median / spin.median, 1, times)];
}

/** A run is short and noisy, so there are ten times as many. */
export function startup(bench: Bench): Target[] {
  const [bare, ours] = race({ ...bench, runs: 10 * bench.runs }, [
    { name: "bare node", command: [process.execPath, "--eval", ""] },
    { name: "rmc explore", command: [...RMC, "explore"] },
  ]);
  printTimings("The default search", [bare, ours], bare);
  return [atMost("default search: time beyond bare node", ours.median - bare.median, 100, seconds)];
}

export function library({ runs, scratch }: Bench): Target[] {
  const script = packagePath("dist/bench/library.js");
  const measured = (name: string): number =>
    median(Array.from({ length: runs }, () => Number(execute([process.execPath, script, name], scratch))));
  return [
    atMost("warm checkSync on the tiny preset", measured("tiny"), 2, (time) => `${time.toFixed(2)} ms`),
    atLeast("states of a system, on one thread", measured("system"), 200_000, perSecond),
  ];
}

export function large(bench: Bench): Target[] {
  const [base] = race({ ...bench, runs: Math.max(3, bench.runs) }, [rmc("no fault", PAPER_SAFETY)], COUNTS.paper);
  return (["replay-on-crash", "nondeterministic-recovery"] as const).flatMap((fault) => {
    const contenders = ["exact", "fingerprint"].map((store) =>
      rmc(`${store} store`, [...PAPER_SAFETY, "--fault", fault, "--store", store], 1),
    );
    const [exact, fingerprint] = race(bench, contenders, COUNTS[fault]);
    printTimings(`${fault}: ${describeCounts(COUNTS[fault])}`, [base, exact, fingerprint], base);
    return [
      atMost(`${fault}, exact: time against no fault`, exact.median / base.median, 30, times),
      atMost(`${fault}, exact: memory`, exact.bytes, 2.5 * GiB, formatBytes),
      bytesPerState(fault, exact, COUNTS[fault]),
      atMost(`${fault}, fingerprint: time against no fault`, fingerprint.median / base.median, 30, times),
      atMost(`${fault}, fingerprint: memory`, fingerprint.bytes, 4 * GiB, formatBytes),
    ];
  });
}

/** It takes turns with the `paper` search, whose rate is the mean of before and after. */
export function billion(bench: Bench): Target[] {
  const paper = (): Timing => race({ ...bench, runs: 3 }, [rmc("the paper preset", PAPER_SAFETY)], COUNTS.paper)[0];
  const larger = ["resumes=7", "crashes=5", "strays=20"].flatMap((setting) => ["--set", setting]);
  const before = paper();
  const [search] = race(bench, [rmc("a billion states", [...PAPER_SAFETY, ...larger])], COUNTS.billion);
  const after = paper();
  printTimings(describeCounts(COUNTS.billion), [before, search, after], before);
  const rate = COUNTS.billion.states / search.median / (COUNTS.paper.states / ((before.median + after.median) / 2));
  return [
    atMost("a billion states: memory", search.bytes, 22 * GiB, formatBytes),
    bytesPerState("a billion states", search, COUNTS.billion),
    atLeast("a billion states: states a second against the paper preset", rate, 0.5, times),
  ];
}

function bytesPerState(name: string, { bytes }: Timing, { states }: Counts): Target {
  return atMost(`${name}: bytes a state beyond 200 MiB`, (bytes - 200 * MiB) / states, 18, (each) => each.toFixed(1));
}
