// The properties of the Resume Contract (Sajjad Khan, "Resume Means Resume", arXiv:2608.03836).

import type { DeepReadonly, Model } from "../src/model/index.ts";
import type { ContractParams, ContractState } from "./state.ts";

/** The six of the contract. SC refines CO, and LIVE says that the run ends. */
export const THE_SIX = ["PC", "EO", "FD", "CV", "CO", "RD"] as const;
export type ContractProperty = (typeof THE_SIX)[number] | "SC" | "LIVE";

type State = DeepReadonly<ContractState>;

export function withContractProperties(
  run: Model<ContractState, never>,
  { tasks, gate }: ContractParams,
): Model<ContractState, ContractProperty> {
  return run
    .invariant("PC", (s) => !s.reentered && !s.rebuilt, {
      name: "prefix continuation",
      summary: "Recovery goes on from the last checkpoint, and never goes back over finished steps.",
      explain: (s) => (s.rebuilt ? "recovery went back over the finished steps" : "a finished step ran again"),
    })
    .invariant("EO", (s) => repeatedStep(s) === undefined, {
      name: "effect exactly-once",
      summary: "No effect fires more than once.",
      explain: (s) => `step ${repeatedStep(s)}'s effect fired twice`,
    })
    .invariant("FD", (s) => misservedBranch(s) === undefined, {
      name: "fork determinism",
      summary: "Every branch is served the answer that it supplied.",
      explain: (s) => `a branch supplied ${misservedBranch(s)?.supplied} but was served ${misservedBranch(s)?.served}`,
    })
    .invariant("CV", (s) => invalidCheckpoint(s) === undefined, {
      name: "checkpoint validity",
      summary: "Every saved checkpoint is valid.",
      explain: (s) => `step ${invalidCheckpoint(s)?.step} saved an invalid checkpoint`,
    })
    .invariant("CO", (s) => s.effects[gate] <= 1, {
      name: "consume-once",
      summary: "The effect behind the gate fires at most once.",
      explain: () => `one approval fired step ${gate} twice`,
    })
    .invariant("RD", (s) => disputedRecovery(s) === undefined, {
      name: "recovery determinism",
      summary: "Recoveries from the same checkpoint take the same decision.",
      explain: (s) => `two recoveries from step ${disputedRecovery(s)?.frontier} decided differently`,
    })
    .invariant("SC", (s) => s.consumptions <= 1, {
      name: "single consumption",
      summary: "The gate is consumed at most once, whether or not its effect repeats.",
      explain: () => "the gate was consumed twice",
    })
    .eventually("LIVE", (s) => s.next > tasks, {
      name: "the run finishes",
      summary: "The run reaches its end, given that the runtime keeps working and someone answers.",
      explain: (s) => `it is stuck at step ${s.next} for good`,
    });
}

function repeatedStep(s: State): string | undefined {
  return Object.keys(s.effects).find((step) => s.effects[Number(step)] > 1);
}

function misservedBranch(s: State): State["branches"][number] | undefined {
  return s.branches.find((branch) => branch.served !== branch.supplied);
}

function invalidCheckpoint(s: State): State["log"][number] | undefined {
  return s.log.find((checkpoint) => !checkpoint.valid);
}

function disputedRecovery(s: State): State["recoveries"][number] | undefined {
  return s.recoveries.find((a) => s.recoveries.some((b) => a.frontier === b.frontier && a.decision !== b.decision));
}
