// Turns a claim that the solver refuted into a step of the model itself.

import { contract } from "../../../models/contract/index.ts";
import { about } from "../../../models/contract/options.ts";
import { messageOf, RmcError } from "../../base/errors.ts";
import { configure } from "../../model/configure.ts";
import type { Transition } from "../../model/definition.ts";
import { traceOf } from "../../model/run/replay.ts";
import type { Obligation } from "../../results/reports.ts";
import { predicatesOfInduction } from "../analysis/induction.ts";
import { type ProofClaim, refutationOf } from "./claims.ts";
import { SIZES, UNKNOWNS } from "./encoding/variables.ts";
import type { AskSolver, Solution } from "./protocol.ts";
import { decodeSolution } from "./solution.ts";

/** Bounds on every parameter, tried in turn, since a small example is easier to read. The last admits any model. */
const BOUNDS = [2, 3, 5, 10, Math.max(...SIZES.map((name) => about[name].max))];

/** Gives nothing if the solver finds no example of a size that the model can have. */
export async function counterexampleTo(
  claim: ProofClaim,
  faults: readonly string[],
  ask: AskSolver,
): Promise<Obligation | undefined> {
  for (const bound of BOUNDS) {
    const read = Object.entries(UNKNOWNS).map(([name, sort]) => ({ name, sort, cells: bound + 1 }));
    const answer = await ask({ ...refutationOf(claim, bound), read });
    if (answer.status !== "sat") continue;
    try {
      return confirmed(claim, faults, answer.solution);
    } catch (cause) {
      const problem = `The solver's counterexample is not one in the model: ${messageOf(cause)}`;
      throw new RmcError("solver-failed", problem, { cause });
    }
  }
  return undefined;
}

/** The solver only says where to look. The step, its words and the broken clause all come from the model. */
function confirmed({ obligation: id, step }: ProofClaim, faults: readonly string[], solution: Solution): Obligation {
  const { params, state, v } = decodeSolution(solution);
  const instance = configure(contract, { params, faults });
  const stepper = instance.definition.dynamics.stepper();
  const { clauses, six } = predicatesOfInduction(instance);

  const start = id === "initial" ? stepper.initial()[0] : state;
  if (id !== "initial" && !clauses.every((clause) => stepper.test(clause, start))) {
    throw new Error("its start does not satisfy the invariant.");
  }
  const isTheStep = ({ action, args }: Transition): boolean =>
    action === step?.action && args.decision === step.decision && (args.v === undefined || args.v === v);
  const transitions = step ? stepper.successors(start).filter(isTheStep) : [];
  if (step && transitions.length !== 1) throw new Error(`"${step.action}" is not possible there.`);

  const states = [start, ...transitions.map((transition) => transition.state)];
  const broken = (id === "sufficient" ? six : clauses).find((predicate) => !stepper.test(predicate, states.at(-1)));
  if (broken === undefined) throw new Error("it breaks nothing.");
  return { id, verdict: "violated", broken: broken.owner, params, trace: traceOf(stepper, { states, transitions }) };
}
