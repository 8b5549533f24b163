// Ways of writing a model that are hard on the cache, and systems, which have none.
import { formatBytes } from "../src/base/units.ts";
import { modelFile, rmc } from "./checkers.ts";
import { type Bench, type Contender, describeCounts, race } from "./measure.ts";
import { atMost, printTimings, type Target, times } from "./scores.ts";

const PAXOS = { states: 1_321_761, transitions: 15_242_978 };

function sized(name: string, n: number, ...flags: string[]): Contender {
  const args = [modelFile("cliffs.ts"), "--set", `case=${name}`, "--set", `n=${n}`, ...flags];
  return rmc([name, n, ...flags].join(" "), args);
}

export function cliffs(bench: Bench): Target[] {
  const against = (what: string, limit: number, reference: Contender, measured: Contender): Target => {
    const [base, other] = race(bench, [reference, measured]);
    printTimings(what, [base, other], base);
    return atMost(what, other.median / base.median, limit, times);
  };
  const againstPlain = (name: string, n: number): Target =>
    against(`${name} ${n}: time against --no-cache`, 1.2, sized(name, n, "--no-cache"), sized(name, n));
  return [
    againstPlain("set-size", 300),
    againstPlain("many-properties", 200),
    // In a short search, what the cache learns at the start counts for most.
    againstPlain("set-size", 60),
    againstPlain("many-properties", 5),
    against("spread: time against in place", 1.5, sized("in-place", 9), sized("spread", 9)),
    against("wide state: time at 730 bytes against 700", 1.2, sized("wide-state", 700), sized("wide-state", 730)),
    against("wide state: time at 2,800 bytes against 700", 4, sized("wide-state", 700), sized("wide-state", 2800)),
  ];
}

/** Slots take turns with each of the others, which take minutes. */
export function uncached(bench: Bench): Target[] {
  const paxos = (style: string): Contender => rmc(style, [modelFile(`paxos-commit-${style}.ts`)]);
  const [before, system, between, list, after] = race(
    bench,
    ["slots", "system", "slots", "list", "slots"].map(paxos),
    PAXOS,
  );
  const slots = [before, between, after].sort((one, other) => one.median - other.median)[1];
  printTimings(`PaxosCommit: ${describeCounts(PAXOS)}`, [slots, system, list], slots);
  return [
    atMost("PaxosCommit as a system: time against slots", system.median / slots.median, 25, times),
    atMost("PaxosCommit as a system: memory", system.bytes, 600 * 2 ** 20, formatBytes),
    atMost("PaxosCommit with a list: time against slots", list.median / slots.median, 25, times),
  ];
}
