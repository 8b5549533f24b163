import {
  answersOf,
  type ContractParams,
  type ContractState,
  type RecoveryDecision,
  stepsOf,
} from "../../properties/state.ts";
import { type Model, model, t } from "../../src/model/index.ts";
import type { ContractFaults } from "./options.ts";
import { offers, recordedAs } from "./recovery.ts";

/**
 * The schema and the initial state. The bounds follow the faults, which keeps states small. A bound that was too
 * tight would be an error, never a pass.
 */
export function blankRun(params: ContractParams, faults: ContractFaults): Model<ContractState, never> {
  const { tasks, resumes, crashes, strays } = params;
  const offered = offers(faults);
  const rewinds = offered.some((offer) => ["replay", "replay-prefix", "regate"].includes(offer));
  const stepsRedone = rewinds ? tasks - 1 : Number(offered.includes("rerun-last"));
  const crashRepeats = stepsRedone > 0 || offered.includes("redeliver") ? crashes : 0;
  const mostFirings = 2 + crashRepeats + (faults["double-consume"] ? strays : 0);
  const answer = t.enum(...answersOf(params));
  const decision = t.enum(...new Set<RecoveryDecision>(["continue", ...offered.map(recordedAs)]));

  return model({
    state: {
      next: t.int(1, tasks + 1),
      frontier: t.int(0, tasks),
      effects: t.record(stepsOf(params), t.int(0, mostFirings)),
      log: t.list(t.struct({ step: t.int(1, tasks), valid: t.bool }), tasks + crashes * stepsRedone),
      parked: t.bool,
      asked: t.bool,
      answer: t.optional(answer),
      branches: t.list(t.struct({ supplied: answer, served: answer }), resumes),
      recoveries: t.list(t.struct({ frontier: t.int(0, tasks), decision }), crashes),
      strays: t.int(0, strays),
      consumptions: t.int(0, resumes + 1),
      raced: t.bool,
      reentered: t.bool,
      rebuilt: t.bool,
      skimming: t.bool,
      dead: t.bool,
    },
    init: {
      next: 1,
      frontier: 0,
      effects: Object.fromEntries(stepsOf(params).map((step) => [step, 0])),
      log: [],
      parked: false,
      asked: false,
      answer: null,
      branches: [],
      recoveries: [],
      strays: 0,
      consumptions: 0,
      raced: false,
      reentered: false,
      rebuilt: false,
      skimming: false,
      dead: false,
    },
  });
}
