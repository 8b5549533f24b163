// properties/inductive.ts and properties/contract.ts for the solver, row for row.

import type { THE_SIX } from "../../../../properties/contract.ts";
import { allOf, everyIndex, everyStep, type Term } from "./terms.ts";

const allValid = everyIndex("i", "log", "(select log.valid i)");
const allServed = everyIndex("i", "branches", "(= (select branches.supplied i) (select branches.served i))");
const same = (array: string): Term => `(= (select ${array} i) (select ${array} j))`;

export const ENCODED_CLAUSES: Readonly<Record<string, Term>> = {
  "the frontier is the step before next": "(= frontier (- next 1))",
  "the log has one valid checkpoint for each step up to the frontier": allOf("(= log.length frontier)", allValid),
  "steps up to the frontier fired once, and later ones never": everyStep(
    "i",
    "(= (select effects i) (ite (<= i frontier) 1 0))",
  ),
  "a parked run is at the gate with no answer": "(=> parked (and (= next gate) (= answer none)))",
  "every branch was served what it supplied": allServed,
  "every recovery decided to continue": everyIndex("i", "recoveries", "(= (select recoveries.decision i) continue)"),
  "the gate has asked exactly if the run is parked or answered": "(= asked (or parked (not (= answer none))))",
  "the gate was consumed once with an answer, and never without": "(= consumptions (ite (= answer none) 0 1))",
  "nothing has raced, run again, been rebuilt or died": "(not (or raced reentered rebuilt skimming dead))",
};

export const ENCODED_PROPERTIES: Readonly<Record<(typeof THE_SIX)[number], Term>> = {
  PC: "(not (or reentered rebuilt))",
  EO: everyStep("i", "(<= (select effects i) 1)"),
  FD: allServed,
  CV: allValid,
  CO: "(<= (select effects gate) 1)",
  RD: everyIndex(
    "i",
    "recoveries",
    everyIndex("j", "recoveries", `(=> ${same("recoveries.frontier")} ${same("recoveries.decision")})`),
  ),
};
