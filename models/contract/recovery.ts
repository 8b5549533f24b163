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

interface Recovery {
  readonly when?: (s: DeepReadonly<ContractState>, gate: number) => boolean;
  readonly run: (s: ContractState, gate: number) => void;
  readonly say: (s: DeepReadonly<ContractState>) => string;
}

export const recoveries: Readonly<Record<Offer, Recovery>> = {
  continue: {
    run(s) {
      s.next = s.frontier + 1;
    },
    say: (s) => `recovery continues after step ${s.frontier}`,
  },
  replay: {
    run(s) {
      s.next = 1;
    },
    say: () => "recovery starts again from step 1",
  },
  "replay-prefix": {
    run(s) {
      s.next = 1;
    },
    say: () => "recovery replays the finished steps from step 1",
  },
  "rerun-last": {
    run(s) {
      s.next = s.frontier;
    },
    say: (s) => `recovery goes back to step ${s.frontier}, which had finished`,
  },
  regate: {
    when: (s) => s.answer !== null,
    run(s, gate) {
      s.next = gate;
      s.parked = true;
    },
    say: () => "recovery parks at the gate again, though it was answered",
  },
  rebuild: {
    run(s) {
      s.next = 1;
      s.rebuilt = true;
      s.skimming = true;
    },
    say: () => "recovery ignores the saved state and rebuilds it from step 1",
  },
  redeliver: {
    when: (s, gate) => s.frontier !== gate,
    run(s) {
      s.effects[s.frontier]++;
      s.next = s.frontier + 1;
    },
    say: (s) => `recovery continues, but delivers step ${s.frontier}'s effect again`,
  },
  refuse: {
    run(s) {
      s.dead = true;
    },
    say: () => "recovery refuses to resume the run",
  },
};
