// What there is to prove, and how it is put to the solver.

import { about, type ContractFaults } from "../../../models/contract/options.ts";
import type { Obligation } from "../../results/reports.ts";
import { type EncodedAction, encodedActions } from "./encoding/actions.ts";
import { ENCODED_CLAUSES, ENCODED_PROPERTIES } from "./encoding/conditions.ts";
import { afterChanges, allOf, type Term } from "./encoding/terms.ts";
import { AT_FIRST, DECLARATIONS, IN_RANGE, SIZES, VALID_PARAMETERS } from "./encoding/variables.ts";
import type { SolverQuery } from "./protocol.ts";

/** Large enough for every action to be possible. */
const EXAMPLE_BOUND = 2;

/** Whatever the parameters and the state, the hypotheses imply the goal. */
export interface ProofClaim {
  readonly obligation: Obligation["id"];
  /** The step that the invariant must survive. */
  readonly step?: EncodedAction;
  readonly hypotheses: readonly Term[];
  readonly goal: Term;
}

export function claimsFor(faults: ContractFaults): ProofClaim[] {
  const invariant = allOf(IN_RANGE, ...Object.values(ENCODED_CLAUSES));
  return [
    { obligation: "initial", hypotheses: [VALID_PARAMETERS], goal: afterChanges(AT_FIRST, invariant) },
    ...encodedActions(faults).map(
      (step): ProofClaim => ({
        obligation: "preserved",
        step,
        hypotheses: [VALID_PARAMETERS, invariant, allOf(...step.when)],
        goal: afterChanges(step.run, invariant),
      }),
    ),
    {
      obligation: "sufficient",
      hypotheses: [VALID_PARAMETERS, invariant],
      goal: allOf(...Object.values(ENCODED_PROPERTIES)),
    },
  ];
}

/** Satisfiable exactly if the claim is false. With a `bound`, only parameters up to it count. */
export function refutationOf({ hypotheses, goal }: ProofClaim, bound?: number): SolverQuery {
  return queryOf([...hypotheses, `(not ${goal})`], bound);
}

/** Satisfiable only if the claim's hypotheses can hold. */
export function exampleOf({ hypotheses }: ProofClaim): SolverQuery {
  return queryOf(hypotheses, EXAMPLE_BOUND);
}

function upTo(bound: number): Term {
  return allOf(...SIZES.map((name) => `(<= ${name} ${Math.min(bound, about[name].max)})`));
}

function queryOf(assertions: readonly Term[], bound: number | undefined): SolverQuery {
  const terms = bound === undefined ? assertions : [...assertions, upTo(bound)];
  const text = [...DECLARATIONS, ...terms.map((term) => `(assert ${term})`)].join("\n");
  return { text, assertions: terms.length, seeksSolution: bound !== undefined };
}
