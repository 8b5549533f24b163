// models/contract/actions.ts and recovery.ts for the solver, row for row. Every term reads the state before the step.

import type { ContractFaults } from "../../../../models/contract/options.ts";
import { type Offer, offers, recordedAs } from "../../../../models/contract/recovery.ts";
import { allOf, type Term } from "./terms.ts";
import type { Assignments } from "./variables.ts";

export interface EncodedAction {
  readonly action: string;
  /** For a crash. An action's other possible argument, the answer `v`, is left to the solver. */
  readonly decision?: Offer;
  readonly when: readonly Term[];
  readonly run: Assignments;
}

const active = "(not (or dead skimming))";
const finished = "(> next tasks)";
const room = "(< branches.length resumes)";
const answered = "(not (= answer none))";
const eachAnswer = "(<= 1 v values)";

const fire = (step: Term): Term => `(store effects ${step} (+ (select effects ${step}) 1))`;
const checkpoint = (step: Term, valid: Term): Assignments => ({
  "log.step": `(store log.step log.length ${step})`,
  "log.valid": `(store log.valid log.length ${valid})`,
  "log.length": "(+ log.length 1)",
  frontier: `(ite (> ${step} frontier) ${step} frontier)`,
  next: `(+ ${step} 1)`,
});
const branch = (served: Term): Assignments => ({
  "branches.supplied": "(store branches.supplied branches.length v)",
  "branches.served": `(store branches.served branches.length ${served})`,
  "branches.length": "(+ branches.length 1)",
});

const RECOVERIES: Readonly<Record<Offer, { readonly when?: Term; readonly run: Assignments }>> = {
  continue: { run: { next: "(+ frontier 1)" } },
  replay: { run: { next: "1" } },
  "replay-prefix": { run: { next: "1" } },
  "rerun-last": { run: { next: "frontier" } },
  regate: { when: answered, run: { next: "gate", parked: "true" } },
  rebuild: { run: { next: "1", rebuilt: "true", skimming: "true" } },
  redeliver: { when: "(not (= frontier gate))", run: { next: "(+ frontier 1)", effects: fire("frontier") } },
  refuse: { run: { dead: "true" } },
};

/** Everything that can happen to a run. */
export function encodedActions(faults: ContractFaults): EncodedAction[] {
  const parkedCrash = faults["volatile-interrupt"] ? "true" : "parkedCrash";
  const races = faults["concurrent-consume"] || faults["concurrent-consume-deduped"];

  const actions: EncodedAction[] = [
    {
      action: "run",
      when: [active, `(not ${finished})`, "(not parked)", `(or (not (= next gate)) ${answered})`],
      run: {
        effects: faults["prefix-replay"] ? `(ite (= next gate) effects ${fire("next")})` : fire("next"),
        reentered: "(or reentered (<= next frontier))",
        ...checkpoint("next", faults["invalid-persist"] ? "(not (= next tasks))" : "true"),
      },
    },
    {
      action: "interrupt",
      when: [active, "(= next gate)", "(not parked)", "(not asked)"],
      run: { parked: "true", asked: "true" },
    },
    {
      action: "resume",
      when: [eachAnswer, active, "parked", room],
      run: {
        parked: "false",
        answer: "v",
        consumptions: "(+ consumptions 1)",
        effects: `(ite (= (select effects gate) 0) ${fire("gate")} effects)`,
        ...checkpoint("gate", "true"),
        ...branch("v"),
      },
    },
    {
      action: "fork",
      when: [eachAnswer, active, answered, room],
      run: branch(faults["fork-ignored"] ? "(ite (> branches.length 0) (select branches.served 0) v)" : "v"),
    },
    ...offers(faults).map((decision) => ({
      action: "crash",
      decision,
      when: [
        active,
        "(< recoveries.length crashes)",
        `(ite parked ${parkedCrash} ${allOf("(>= next 2)", `(not ${finished})`)})`,
        RECOVERIES[decision].when ?? "true",
      ],
      run: {
        ...(faults["volatile-interrupt"] && { parked: "false" }),
        "recoveries.frontier": "(store recoveries.frontier recoveries.length frontier)",
        "recoveries.decision": `(store recoveries.decision recoveries.length ${recordedAs(decision)})`,
        "recoveries.length": "(+ recoveries.length 1)",
        ...RECOVERIES[decision].run,
      },
    })),
    {
      action: "stray",
      when: [active, finished, "(< strays.sent strays)"],
      run: { "strays.sent": "(+ strays.sent 1)", ...(faults["double-consume"] && { effects: fire("gate") }) },
    },
  ];

  if (faults["state-rebuild"]) {
    actions.push({
      action: "skim",
      when: ["(not dead)", "skimming"],
      run: { next: "(+ next 1)", skimming: "(<= (+ next 1) frontier)" },
    });
  }
  if (races) {
    actions.push({
      action: "race",
      when: [eachAnswer, active, "(not raced)", "(= consumptions 1)", "(= next (+ gate 1))", room],
      run: {
        raced: "true",
        consumptions: "(+ consumptions 1)",
        ...(faults["concurrent-consume"] && { effects: fire("gate") }),
        ...branch("v"),
      },
    });
  }
  return actions;
}
