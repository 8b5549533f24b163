// What a runtime may decide to do after a crash.

import type { ContractState, RecoveryDecision } from "../../properties/state.ts";
import type { DeepReadonly } from "../../src/model/index.ts";
import type { ContractFaults } from "./options.ts";

/** A decision on offer. `redeliver` is recorded as `continue`, because that is all the runtime thinks it does. */
export type Offer = RecoveryDecision | "redeliver";

export function offers(faults: ContractFaults): Offer[] {
  if (faults["no-recovery"]) return ["refuse"];
  const startsOver = faults["replay-on-crash"] || faults["prefix-replay"] || faults["state-rebuild"];
  const offered: Record<Exclude<Offer, "refuse">, boolean> = {
    continue: !startsOver || faults["nondeterministic-recovery"],
    replay: faults["replay-on-crash"],
    "replay-prefix": faults["prefix-replay"],
    "rerun-last": faults["nondeterministic-recovery"],
    regate: faults["regate-on-recovery"],
    rebuild: faults["state-rebuild"],
    redeliver: faults["redeliver-effect"],
  };
  return (Object.keys(offered) as (keyof typeof offered)[]).filter((offer) => offered[offer]);
}

export function recordedAs(offer: Offer): RecoveryDecision {
  return offer === "redeliver" ? "continue" : offer;
}

type State = DeepReadonly<ContractState>;

interface Recovery {
  readonly when?: (s: State, gate: number) => boolean;
  /** The step that the run goes on from. */
  readonly next: (s: State, gate: number) => number;
  readonly also?: (s: ContractState) => void;
  readonly say: (s: State) => string;
}

export const recoveries: Readonly<Record<Offer, Recovery>> = {
  continue: { next: (s) => s.frontier + 1, say: (s) => `recovery continues after step ${s.frontier}` },
  replay: { next: () => 1, say: () => "recovery starts again from step 1" },
  "replay-prefix": { next: () => 1, say: () => "recovery replays the finished steps from step 1" },
  "rerun-last": { next: (s) => s.frontier, say: (s) => `recovery goes back to step ${s.frontier}, which had finished` },
  regate: {
    when: (s) => s.answer !== null,
    next: (_, gate) => gate,
    also(s) {
      s.parked = true;
    },
    say: () => "recovery parks at the gate again, though it was answered",
  },
  rebuild: {
    next: () => 1,
    also(s) {
      s.rebuilt = true;
      s.skimming = true;
    },
    say: () => "recovery ignores the saved state and rebuilds it from step 1",
  },
  redeliver: {
    when: (s, gate) => s.frontier !== gate,
    next: (s) => s.frontier + 1,
    also(s) {
      s.effects[s.frontier]++;
    },
    say: (s) => `recovery continues, but delivers step ${s.frontier}'s effect again`,
  },
  refuse: {
    next: (s) => s.next,
    also(s) {
      s.dead = true;
    },
    say: () => "recovery refuses to resume the run",
  },
};
