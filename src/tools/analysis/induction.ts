import { contract } from "../../../models/contract/index.ts";
import { THE_SIX } from "../../../properties/contract.ts";
import { clausesOf, countSatisfying, statesSatisfying } from "../../../properties/inductive.ts";
import type { ContractParams } from "../../../properties/state.ts";
import { RmcError } from "../../base/errors.ts";
import { grouped } from "../../base/text.ts";
import { type Configuration, configure, type Instance } from "../../model/configure.ts";
import type { Dynamics, Predicate } from "../../model/definition.ts";
import { traceOf, unrepeatable } from "../../model/run/replay.ts";
import type { SchemaStepper } from "../../model/schema/stepper.ts";
import { activityOf, headerOf } from "../../results/findings.ts";
import type { InductionReport, Obligation } from "../../results/reports.ts";
import { warningsFor } from "../../results/warnings.ts";
import { expanderFor } from "../../search/bfs/choose.ts";
import { Batch } from "../../search/expand/batch.ts";
import { hasBit } from "../../search/expand/bits.ts";

const MOST_STATES = 20_000_000;

/** Checks that the invariant holds at first, survives every step, and implies the six properties. */
export function induct(configuration: Configuration, maxStates = MOST_STATES, cache = true): InductionReport {
  const instance = configure(contract, configuration);
  const { params, definition } = instance;
  const bounds = params as ContractParams;
  requireFeasible(countSatisfying(bounds), maxStates);
  const dynamics = definition.dynamics as Required<Dynamics>;
  const stepper = dynamics.stepper() as SchemaStepper;
  const { clauses, six } = predicatesOfInduction(instance);

  const failures: Partial<Record<Obligation["id"], Obligation>> = {};
  /** Notes that an obligation failed, with its evidence checked again on plain values. */
  const fail = (id: Obligation["id"], tests: readonly Predicate[], state: unknown, position?: number): void => {
    const transitions = position === undefined ? [] : [stepper.successors(state)[position]];
    const states = [state, ...transitions.map((transition) => transition.state)];
    const broken = tests.find((predicate) => !stepper.test(predicate, states.at(-1)));
    if (broken === undefined) throw unrepeatable(stepper, tests, states);
    failures[id] = { id, verdict: "violated", broken: broken.owner, trace: traceOf(stepper, { states, transitions }) };
  };
  const badStart = stepper.initial().find((state) => !clauses.every((clause) => stepper.test(clause, state)));
  if (badStart) fail("initial", clauses, badStart);

  const mover = expanderFor(dynamics, six, { cache });
  const judge = expanderFor(dynamics.withActions([]), clauses, { cache });
  const words = new Int32Array(mover.width);
  const successors = new Batch(mover.width);
  const none = new Batch(mover.width);
  const fired = stepper.bindings.map(() => 0);
  let states = 0;
  let transitions = 0;
  for (const state of statesSatisfying(bounds)) {
    if (!stepper.codec.pack(state, words, 0)) throw new Error("A state of the invariant does not fit the schema.");
    successors.count = 0;
    mover.expand(words, 0, successors);
    states++;
    transitions += successors.count;
    for (let position = 0; position < successors.count; position++) fired[successors.bindings[position]]++;
    if (!six.every((_, bit) => hasBit(mover.truth, bit)) && !failures.sufficient) fail("sufficient", six, state);
    for (let position = 0; position < successors.count && !failures.preserved; position++) {
      judge.expand(successors.words, position * mover.width, none);
      if (!clauses.every((_, bit) => hasBit(judge.truth, bit))) fail("preserved", clauses, state, position);
    }
  }

  const obligations = (["initial", "preserved", "sufficient"] as const).map(
    (id): Obligation => failures[id] ?? { id, verdict: "holds" },
  );
  const verdict = obligations.every((obligation) => obligation.verdict === "holds") ? "holds" : "violated";
  const actions = activityOf({ instance: { definition }, bindings: stepper.bindings, fired });
  const findings = { states, transitions, obligations, warnings: warningsFor({ actions }) };
  return { ...headerOf("induction", instance), verdict, bounded: true, ...findings };
}

/** The invariant's clauses and the six properties, each with its name as its `owner`. */
export function predicatesOfInduction({ params, definition }: Instance): Record<"clauses" | "six", Predicate[]> {
  const clauses = Object.entries(clausesOf(params as ContractParams)).map(
    ([owner, test]) => ({ owner, test, site: new Error() }) as Predicate,
  );
  const six = definition.properties
    .filter(({ id }) => THE_SIX.some((one) => one === id))
    .map(({ id, predicate }) => ({ ...predicate, owner: id }));
  return { clauses, six };
}

function requireFeasible(states: number, limit: number): void {
  if (states <= limit) return;
  const count = states < 1e15 ? grouped(states) : "more than 10^15";
  const problem = `Within these bounds ${count} states satisfy the invariant; the limit is ${grouped(limit)}.`;
  throw new RmcError("too-large", `${problem} Choose smaller parameters, or raise --max-states.`);
}
