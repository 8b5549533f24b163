import { contract } from "../../../models/contract/index.ts";
import type { ContractParams } from "../../../models/contract/options.ts";
import { THE_SIX } from "../../../properties/contract.ts";
import { clausesOf, countSatisfying, statesSatisfying } from "../../../properties/inductive.ts";
import { RmcError } from "../../base/errors.ts";
import { type Configuration, configure } from "../../model/configure.ts";
import type { Predicate, SchemaDynamics } from "../../model/definition.ts";
import type { Params } from "../../model/family.ts";
import { SchemaStepper } from "../../model/schema/stepper.ts";
import type { Trace } from "../../model/trace.ts";
import { grouped } from "../../base/text.ts";
import { warningsFor } from "../../results/warnings.ts";
import { activityOf } from "../../results/findings.ts";
import { expanderFor } from "../../search/bfs/choose.ts";
import { Batch, hasBit } from "../../search/expand/expander.ts";
import { traceOf, unrepeatable } from "../../model/run/replay.ts";

export interface Obligation {
  readonly id: "initial" | "preserved" | "sufficient";
  readonly verdict: "holds" | "violated";
  /** The clause or the property that is false at the end of the trace. */
  readonly broken?: string;
  /** It starts from a state that satisfies the invariant, which a run need not be able to reach. */
  readonly trace?: Trace;
}

export interface InductionReport {
  readonly schema: 1;
  readonly model: string;
  readonly params: Params;
  readonly faults: readonly string[];
  readonly verdict: "holds" | "violated";
  /** Always true: this checks the given bounds, and proves nothing beyond them. */
  readonly bounded: true;
  /** States that satisfy the invariant, and the steps from them. */
  readonly states: number;
  readonly transitions: number;
  readonly obligations: readonly Obligation[];
  readonly warnings: readonly string[];
}

const MOST_STATES = 20_000_000;

/** Checks that the invariant holds at first, survives every step, and implies the six properties. */
export function induct(configuration: Configuration, maxStates = MOST_STATES, cache = true): InductionReport {
  const { name, params, faults, definition } = configure(contract, configuration);
  const bounds = params as ContractParams;
  requireFeasible(countSatisfying(bounds), maxStates);
  const dynamics = definition.dynamics as SchemaDynamics;
  const rules = new SchemaStepper(dynamics);
  const clauses = Object.entries(clausesOf(bounds)).map(
    ([owner, test]) => ({ owner, test, site: new Error() }) as Predicate,
  );
  const six = definition.properties
    .filter(({ id }) => THE_SIX.some((one) => one === id))
    .map(({ id, predicate }) => ({ ...predicate, owner: id }));

  /** The obligation, failed, with its evidence checked again on plain values. */
  const failure = (
    id: Obligation["id"],
    tests: readonly Predicate[],
    state: unknown,
    position?: number,
  ): Obligation => {
    const transitions = position === undefined ? [] : [rules.successors(state)[position]];
    const states = [state, ...transitions.map((transition) => transition.state)];
    const broken = tests.find((predicate) => !rules.test(predicate, states.at(-1)));
    if (broken === undefined) throw unrepeatable(rules, tests, states);
    return { id, verdict: "violated", broken: broken.owner, trace: traceOf(rules, { states, transitions }) };
  };
  const badStart = rules.initial().find((state) => !clauses.every((clause) => rules.test(clause, state)));
  const failures = { initial: badStart ? failure("initial", clauses, badStart) : undefined } as Partial<
    Record<Obligation["id"], Obligation>
  >;

  const mover = expanderFor(definition, six, { cache });
  const judge = expanderFor({ dynamics: { ...dynamics, actions: [] }, properties: [] }, clauses, { cache });
  const words = new Int32Array(mover.width);
  const successors = new Batch(mover.width);
  const none = new Batch(mover.width);
  const fired = rules.bindings.map(() => 0);
  let states = 0;
  let transitions = 0;
  for (const state of statesSatisfying(bounds)) {
    if (!rules.codec.pack(state, words, 0)) throw new Error("A state of the invariant does not fit the schema.");
    successors.count = 0;
    mover.expand(words, 0, successors);
    states++;
    transitions += successors.count;
    for (let position = 0; position < successors.count; position++) fired[successors.bindings[position]]++;
    if (!six.every((_, bit) => hasBit(mover.truth, bit))) failures.sufficient ??= failure("sufficient", six, state);
    for (let position = 0; position < successors.count && !failures.preserved; position++) {
      judge.expand(successors.words, position * mover.width, none);
      if (!clauses.every((_, bit) => hasBit(judge.truth, bit)))
        failures.preserved = failure("preserved", clauses, state, position);
    }
  }

  const obligations = (["initial", "preserved", "sufficient"] as const).map(
    (id): Obligation => failures[id] ?? { id, verdict: "holds" },
  );
  const verdict = obligations.every((obligation) => obligation.verdict === "holds") ? "holds" : "violated";
  const actions = activityOf({ instance: { definition }, bindings: rules.bindings, fired });
  const findings = { states, transitions, obligations, warnings: warningsFor({ actions }) };
  return { schema: 1, model: name, params, faults, verdict, bounded: true, ...findings };
}

function requireFeasible(states: number, limit: number): void {
  if (states <= limit) return;
  const count = states < 1e15 ? grouped(states) : "more than 10^15";
  const advice = "Choose smaller parameters, or raise --max-states.";
  throw new RmcError(
    "too-large",
    `Within these bounds ${count} states satisfy the invariant; the limit is ${grouped(limit)}. ${advice}`,
  );
}
