// models/contract/state.ts for the solver, with the parameters left open.
//
// A list is a length, and an array for each field of its members; what lies past the length means nothing. The answers
// A, B, C are 1, 2, 3, and `none` is 0. A decision is its place in DECISIONS.

import { about } from "../../../../models/contract/options.ts";
import type { RecoveryDecision } from "../../../../properties/state.ts";
import { allOf, everyIndex, type Term } from "./terms.ts";

export const SIZES = ["tasks", "gate", "values", "resumes", "crashes", "strays"] as const;

export const DECISIONS: readonly RecoveryDecision[] = [
  "continue",
  "replay",
  "replay-prefix",
  "rerun-last",
  "regate",
  "rebuild",
  "refuse",
];

/** The sort of each variable of a state. `strays.sent` is the field `strays`, since a parameter has that name. */
const VARIABLES = {
  next: "Int",
  frontier: "Int",
  effects: "(Array Int Int)",
  "log.length": "Int",
  "log.step": "(Array Int Int)",
  "log.valid": "(Array Int Bool)",
  parked: "Bool",
  asked: "Bool",
  answer: "Int",
  "branches.length": "Int",
  "branches.supplied": "(Array Int Int)",
  "branches.served": "(Array Int Int)",
  "recoveries.length": "Int",
  "recoveries.frontier": "(Array Int Int)",
  "recoveries.decision": "(Array Int Int)",
  "strays.sent": "Int",
  consumptions: "Int",
  raced: "Bool",
  reentered: "Bool",
  rebuilt: "Bool",
  skimming: "Bool",
  dead: "Bool",
} as const;

/** New values for some variables. The others keep theirs. */
export type Assignments = { readonly [name in keyof typeof VARIABLES]?: Term };

/** Everything that the solver may choose: the parameters, a state, and the answer `v` that an action takes. */
export const UNKNOWNS: Readonly<Record<string, string>> = {
  ...Object.fromEntries(SIZES.map((name) => [name, "Int"])),
  parkedCrash: "Bool",
  ...VARIABLES,
  v: "Int",
};

export const DECLARATIONS: readonly string[] = [
  "(define-fun none () Int 0)",
  ...DECISIONS.map((decision, index) => `(define-fun ${decision} () Int ${index})`),
  ...Object.entries(UNKNOWNS).map(([name, sort]) => `(declare-const ${name} ${sort})`),
];

/** The model's least values, and none of its greatest. */
export const VALID_PARAMETERS: Term = allOf(
  ...SIZES.map((name) => `(<= ${about[name].min} ${name})`),
  "(<= gate tasks)",
);

/** What the schema says of a state, as far as the clauses do not. It is proved along with them, and not taken on trust. */
export const IN_RANGE: Term = allOf(
  "(<= 1 next (+ tasks 1))",
  "(<= 0 answer values)",
  "(<= 0 branches.length resumes)",
  "(<= 0 recoveries.length crashes)",
  "(<= 0 strays.sent strays)",
  everyIndex("i", "log", "(<= 1 (select log.step i) tasks)"),
  everyIndex("i", "branches", "(<= 1 (select branches.supplied i) values)"),
  everyIndex("i", "recoveries", "(<= 0 (select recoveries.frontier i) tasks)"),
);

export const AT_FIRST: Assignments = {
  next: "1",
  frontier: "0",
  effects: "((as const (Array Int Int)) 0)",
  "log.length": "0",
  parked: "false",
  asked: "false",
  answer: "none",
  "branches.length": "0",
  "recoveries.length": "0",
  "strays.sent": "0",
  consumptions: "0",
  raced: "false",
  reentered: "false",
  rebuilt: "false",
  skimming: "false",
  dead: "false",
};
