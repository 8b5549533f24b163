// An invariant of the fault-free contract that is strong enough to prove itself: each action keeps it true.

import type { Condition } from "../src/model/index.ts";
import { answersOf, type ContractParams, type ContractState, stepsOf } from "./state.ts";

/** The clauses of the invariant, by what they say. */
export function clausesOf(params: ContractParams): Record<string, Condition<ContractState>> {
  const steps = stepsOf(params);
  return {
    "the frontier is the step before next": (s) => s.frontier === s.next - 1,
    "the log has one valid checkpoint for each step up to the frontier": (s) =>
      s.log.length === s.frontier && s.log.every(({ valid }) => valid),
    "steps up to the frontier fired once, and later ones never": (s) =>
      steps.every((step) => s.effects[step] === (step <= s.frontier ? 1 : 0)),
    "a parked run is at the gate with no answer": (s) => !s.parked || (s.next === params.gate && s.answer === null),
    "every branch was served what it supplied": (s) => s.branches.every(({ supplied, served }) => supplied === served),
    "every recovery decided to continue": (s) => s.recoveries.every(({ decision }) => decision === "continue"),
    "the gate has asked exactly if the run is parked or answered": (s) => s.asked === (s.parked || s.answer !== null),
    "the gate was consumed once with an answer, and never without": (s) =>
      s.consumptions === (s.answer === null ? 0 : 1),
    "nothing has raced, run again, been rebuilt or died": (s) =>
      !(s.raced || s.reentered || s.rebuilt || s.skimming || s.dead),
  };
}

/** Every state within the bounds that satisfies the invariant, whether or not a run can reach it. */
export function* statesSatisfying(params: ContractParams): Generator<ContractState> {
  const { tasks, gate } = params;
  const steps = stepsOf(params);
  const answers = answersOf(params);
  const allBranches = [
    ...listsUpTo(
      answers.map((v) => ({ supplied: v, served: v })),
      params.resumes,
    ),
  ];
  const allRecoveries = [
    ...listsUpTo(
      [0, ...steps].map((frontier) => ({ frontier, decision: "continue" as const })),
      params.crashes,
    ),
  ];
  const flags = { raced: false, reentered: false, rebuilt: false, skimming: false, dead: false };

  for (let frontier = 0; frontier <= tasks; frontier++) {
    const effects = Object.fromEntries(steps.map((step) => [step, step <= frontier ? 1 : 0]));
    const gates = [null, ...answers].map((answer) => ({ parked: false, answer }));
    if (frontier + 1 === gate) gates.push({ parked: true, answer: null });
    for (const log of listsOf(
      steps.map((step) => ({ step, valid: true })),
      frontier,
    )) {
      for (const { parked, answer } of gates) {
        const consumptions = answer === null ? 0 : 1;
        const asked = parked || answer !== null;
        for (const branches of allBranches) {
          for (const recoveries of allRecoveries) {
            for (let strays = 0; strays <= params.strays; strays++) {
              const next = frontier + 1;
              yield {
                next,
                frontier,
                effects,
                log,
                parked,
                asked,
                answer,
                branches,
                recoveries,
                strays,
                consumptions,
                ...flags,
              };
            }
          }
        }
      }
    }
  }
}

/** How many states `statesSatisfying` gives, so that absurd bounds can be refused before starting. */
export function countSatisfying({ tasks, gate, values, resumes, crashes, strays }: ContractParams): number {
  const upTo = (choices: number, length: number): number =>
    length < 0 ? 0 : choices ** length + upTo(choices, length - 1);
  const logsAndGates = upTo(tasks, tasks) * (values + 1) + tasks ** (gate - 1);
  return logsAndGates * upTo(values, resumes) * upTo(tasks + 1, crashes) * (strays + 1);
}

function* listsOf<T>(items: readonly T[], length: number): Generator<T[]> {
  if (length === 0) yield [];
  else for (const list of listsOf(items, length - 1)) for (const item of items) yield [...list, item];
}

function* listsUpTo<T>(items: readonly T[], maxLength: number): Generator<T[]> {
  for (let length = 0; length <= maxLength; length++) yield* listsOf(items, length);
}
