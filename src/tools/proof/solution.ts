// Reads the solver's solution as the model's own values.

import { answersOf, type ContractParams, type ContractState, stepsOf } from "../../../properties/state.ts";
import { DECISIONS, SIZES } from "./encoding/variables.ts";
import type { Solution } from "./protocol.ts";

export interface DecodedSolution {
  readonly params: ContractParams;
  readonly state: ContractState;
  /** The answer that the action takes, if it takes one. */
  readonly v: string | undefined;
}

/** Nothing is checked here. The model checks the parameters, and its schema the state. */
export function decodeSolution(solution: Solution): DecodedSolution {
  const int = (name: string): number => solution[name] as number;
  const bool = (name: string): boolean => solution[name] as boolean;
  const cell = <T = number>(name: string, index: number): T => (solution[name] as T[])[index];
  const list = <T>(name: string, member: (index: number) => T): T[] =>
    Array.from({ length: int(`${name}.length`) }, (_, index) => member(index));
  const params = Object.fromEntries([...SIZES, "parkedCrash"].map((name) => [name, solution[name]])) as ContractParams;
  const letter = (number: number): string => answersOf(params)[number - 1];

  const state: ContractState = {
    next: int("next"),
    frontier: int("frontier"),
    effects: Object.fromEntries(stepsOf(params).map((step) => [step, cell("effects", step)])),
    log: list("log", (i) => ({ step: cell("log.step", i), valid: cell<boolean>("log.valid", i) })),
    parked: bool("parked"),
    asked: bool("asked"),
    answer: int("answer") === 0 ? null : letter(int("answer")),
    branches: list("branches", (i) => ({
      supplied: letter(cell("branches.supplied", i)),
      served: letter(cell("branches.served", i)),
    })),
    recoveries: list("recoveries", (i) => ({
      frontier: cell("recoveries.frontier", i),
      decision: DECISIONS[cell("recoveries.decision", i)],
    })),
    strays: int("strays.sent"),
    consumptions: int("consumptions"),
    raced: bool("raced"),
    reentered: bool("reentered"),
    rebuilt: bool("rebuilt"),
    skimming: bool("skimming"),
    dead: bool("dead"),
  };
  return { params, state, v: letter(int("v")) };
}
