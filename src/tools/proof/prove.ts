// Proves the contract's invariant inductive for all sizes.

import { contract } from "../../../models/contract/index.ts";
import { faults as allFaults, type ContractFaults } from "../../../models/contract/options.ts";
import { RmcError } from "../../base/errors.ts";
import { configure } from "../../model/configure.ts";
import { headerOf } from "../../results/findings.ts";
import type { Obligation, ProofReport } from "../../results/reports.ts";
import { Deadline, Stopped } from "../testing/deadline.ts";
import { claimsFor, exampleOf, type ProofClaim, refutationOf } from "./claims.ts";
import { counterexampleTo } from "./counterexample.ts";
import type { AskSolver, SolverAnswer } from "./protocol.ts";
import { SolverProcess } from "./solver-process.ts";

/** With start-up and the report, the command ends within 15 s. */
export const PROOF_SECONDS = 14;

export interface ProofOptions {
  readonly faults?: readonly string[];
  /** In milliseconds. */
  readonly maxTime?: number;
  readonly signal?: AbortSignal;
}

/** Proves that the invariant holds at first, survives every step, and implies the six properties. */
export async function proveInductive(options: ProofOptions = {}): Promise<ProofReport> {
  let solver: SolverProcess | undefined;
  try {
    return await proveWith((query) => {
      solver ??= new SolverProcess();
      return solver.ask(query);
    }, options);
  } finally {
    solver?.close();
  }
}

/** The same, with a solver that the caller owns. */
export async function proveWith(solve: AskSolver, options: ProofOptions = {}): Promise<ProofReport> {
  const { maxTime = PROOF_SECONDS * 1000, signal } = options;
  const instance = configure(contract, { faults: options.faults });
  const { faults } = instance;
  const switches = Object.fromEntries(Object.keys(allFaults).map((fault) => [fault, faults.includes(fault)]));
  const claims = claimsFor(switches as ContractFaults);

  const ids = ["initial", "preserved", "sufficient"] as const;
  const obligations = ids.map((id): Obligation => ({ id, verdict: "inconclusive" }));
  let stoppedBy: ProofReport["stoppedBy"];
  const deadline = new Deadline(maxTime, signal);
  const ask: AskSolver = (query) => deadline.call(() => solve(query)) as Promise<SolverAnswer>;
  try {
    for (const [index, id] of ids.entries()) {
      const own = claims.filter(({ obligation }) => obligation === id);
      obligations[index] = await decide(id, own, faults, ask);
    }
  } catch (thrown) {
    if (!(thrown instanceof Stopped)) throw thrown;
    stoppedBy = thrown.reason;
  } finally {
    deadline.close();
  }

  const verdicts = obligations.map(({ verdict }) => verdict);
  const isProved = verdicts.every((verdict) => verdict === "holds");
  const verdict = isProved ? "holds" : verdicts.includes("violated") ? "violated" : "inconclusive";
  const findings = { obligations, ...(stoppedBy && { stoppedBy }), warnings: [] };
  return { ...headerOf("induction", instance), params: {}, verdict, bounded: false, ...findings };
}

async function decide(
  id: Obligation["id"],
  claims: readonly ProofClaim[],
  faults: readonly string[],
  ask: AskSolver,
): Promise<Obligation> {
  let reason: string | undefined;
  for (const claim of claims) {
    const answer = await ask(refutationOf(claim));
    if (answer.status === "unsat") continue;
    // A false claim is mostly `unknown` for all sizes, and has a counterexample among the small ones.
    const counterexample = await counterexampleTo(claim, faults, ask);
    if (counterexample) return counterexample;
    reason ??=
      answer.status === "unknown"
        ? unknownFor(claim, answer.reason)
        : `The solver refutes ${nameOf(claim)}, but gave no example of a size that the model can run.`;
  }
  reason ??= await doubtAbout(claims, ask);
  return reason === undefined ? { id, verdict: "holds" } : { id, verdict: "inconclusive", reason };
}

/** Hypotheses that contradict each other imply anything, so `unsat` counts only if something meets them. */
async function doubtAbout(claims: readonly ProofClaim[], ask: AskSolver): Promise<string | undefined> {
  for (const claim of claims) {
    const answer = await ask(exampleOf(claim));
    if (answer.status === "sat") continue;
    if (answer.status === "unknown") return unknownFor(claim, answer.reason);
    const problem = `The solver finds nothing that meets the hypotheses of ${nameOf(claim)}, so its proof is vacuous.`;
    throw new RmcError("solver-failed", problem);
  }
  return undefined;
}

function unknownFor(claim: ProofClaim, reason: string): string {
  return `The solver answered "unknown" to ${nameOf(claim)}: ${reason}`;
}

function nameOf({ obligation, step }: ProofClaim): string {
  if (step) return `the claim about ${step.action}${step.decision ? `(${step.decision})` : ""}`;
  return `the claim about ${obligation === "initial" ? "the initial state" : "the six properties"}`;
}
