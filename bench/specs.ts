// Specifications as people write them, against the same protocol laid out by hand.
import { grouped } from "../src/base/text.ts";
import { packagePath } from "../src/host/package.ts";

import { modelFile, rmc } from "./checkers.ts";
import { type Bench, type Contender, race } from "./measure.ts";
import { atMost, printTimings, type Target, times } from "./scores.ts";

const example = (name: string): string => packagePath("examples/specs", `${name}.ts`);

/** The counts of states are TLC's. It counts transitions in another way. */
function finding(states: number, contender: Contender): Contender {
  const read = (output: string): undefined => {
    const found = contender.read?.(output)?.states;
    if (found !== states) throw new Error(`${contender.name} found ${found} states, not ${states}.`);
  };
  return { ...contender, read };
}

export function specs(bench: Bench): Target[] {
  const timings = race(bench, [
    finding(1_321_761, rmc("PaxosCommit in slots", [modelFile("paxos-commit-slots.ts")])),
    finding(1_321_761, rmc("PaxosCommit, a set of a union", [example("paxos-commit")])),
    finding(1_321_761, rmc("PaxosCommit, a set of strings", [modelFile("paxos-commit-set.ts")])),
    finding(343_796, rmc("MultiPaxos", [example("multi-paxos")])),
    finding(2_062_561, rmc("MultiPaxos, no symmetry", [example("multi-paxos"), "--no-symmetry"])),
    finding(321_370, rmc("EWD998", [example("ewd998")])),
  ]);
  const [slots, union, strings, multiPaxos] = timings;
  printTimings("Ports from tlaplus/Examples", timings, slots);
  return [
    atMost("PaxosCommit with a set of a union: time against slots", union.median / slots.median, 2, times),
    atMost("PaxosCommit with a set of strings: time against slots", strings.median / slots.median, 2, times),
    atMost("MultiPaxos with symmetry: time against those slots", multiPaxos.median / slots.median, 2.5, times),
    costOfSymmetry(bench),
  ];
}

/** The same model is searched whole with symmetry and without. Trying every renaming would cost 120 times a transition. */
function costOfSymmetry(bench: Bench): Target {
  const transitions: number[] = [];
  const contenders = [[], ["--no-symmetry"]].map((flags, at): Contender => {
    const contender = rmc(at === 0 ? "with symmetry" : "without", [modelFile("five-peers.ts"), ...flags]);
    return {
      ...contender,
      read: (output) => void transitions.splice(at, 1, contender.read?.(output)?.transitions ?? 0),
    };
  });
  const [reduced, whole] = race(bench, contenders);
  printTimings(`Five symmetric peers: ${transitions.map(grouped).join(" and ")} transitions`, [reduced, whole], whole);
  const cost = reduced.median / transitions[0] / (whole.median / transitions[1]);
  return atMost("symmetry over five values: time a transition against none", cost, 120, times);
}
