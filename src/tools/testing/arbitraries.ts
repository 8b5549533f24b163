// Arbitraries for fast-check.
import * as fc from "fast-check";
import { about, type ContractFault, faults } from "../../../models/contract/options.ts";
import type { ContractParams } from "../../../properties/state.ts";
import { unknownChoice } from "../../base/errors.ts";
import { checkOptions, listOf, refuseStray, wholeNumber } from "../../base/options.ts";
import { scatter } from "../../base/random.ts";
import { labelOf } from "../../base/show.ts";
import { copyOf } from "../../base/values.ts";
import { CHOICES, CHOOSING, type Configuration, configure } from "../../model/configure.ts";
import type { Stepper, Transition } from "../../model/definition.ts";
import type { Checkable, ModelTypes } from "../../model/family.ts";
import { refuseScenario } from "../../model/not-ready.ts";
import { traceOf } from "../../model/run/replay.ts";
import type { Trace } from "../../model/trace.ts";

export interface TraceOptions<T extends ModelTypes = ModelTypes> extends Configuration<T> {
  /** By default 30. */
  readonly maxSteps?: number;
}

/**
 * Runs of a model. What fast-check draws and shrinks is a list of choices, and each choice picks among the actions
 * that are enabled at that point, so every shrunk trace is a run of the model too.
 */
export function traces<T extends ModelTypes>(
  subject: Checkable<T>,
  options: NoInfer<TraceOptions<T>> = {},
  ...stray: never[]
): fc.Arbitrary<Trace<T["state"]>> {
  const synonyms = { ...CHOOSING.synonyms, maxLength: "maxSteps", maxDepth: "maxSteps" };
  checkOptions(options, { ...CHOOSING, owner: "traces", known: [...CHOICES, "maxSteps"], synonyms });
  refuseStray(stray, { owner: "traces" });
  const maxLength = wholeNumber("maxSteps", options.maxSteps ?? 30, 0, 100_000);
  const { definition } = configure(subject, options);
  refuseScenario(definition, "traces", "Its code is async. For random runs of it, use `await simulate(scenario)`.");
  const stepper = definition.dynamics.stepper();
  const starts = stepper.initial();
  return fc
    .tuple(fc.nat(starts.length - 1), fc.array(fc.nat(), { maxLength, size: "max" }))
    .map(([start, choices]) => traceFrom(stepper, starts[start], choices));
}

function traceFrom(stepper: Stepper, start: unknown, choices: readonly number[]): Trace {
  const states = [start];
  const transitions: Transition[] = [];
  for (const choice of choices) {
    const transition = favourite(stepper.successors(states.at(-1)), choice);
    if (transition === undefined) break;
    transitions.push(transition);
    states.push(transition.state);
  }
  const trace = traceOf(stepper, copyOf({ states, transitions }));
  const summary = (): string => `Trace(${transitions.map(labelOf).join(" → ")})`;
  return Object.defineProperty(trace, fc.toStringMethod, { value: summary });
}

/**
 * A choice ranks the actions by their labels, and takes the best that is enabled. Unlike an index, it therefore tends
 * to mean the same action after shrinking has removed the steps before it.
 */
function favourite(enabled: readonly Transition[], choice: number): Transition | undefined {
  const ranks = new Map<string, number>();
  let best: { transition: Transition; rank: number } | undefined;
  for (const transition of enabled) {
    const label = labelOf(transition);
    // A system may offer one label several times. Each repeat gets a rank of its own.
    let rank = ranks.get(label) ?? choice;
    for (let index = 0; index < label.length; index++) rank = scatter(rank + label.charCodeAt(index) + 1);
    ranks.set(label, rank);
    if (!best || rank > best.rank) best = { transition, rank };
  }
  return best?.transition;
}

type Size = Exclude<keyof ContractParams, "gate" | "parkedCrash">;

export interface ContractBounds {
  /** The largest value of each parameter. By default tasks 4, values 2, resumes 2, crashes 2 and strays 1. */
  readonly max?: Readonly<Partial<Record<Size, number>>>;
  /** The faults to choose from. By default all; `[]` gives sound runtimes only. */
  readonly faults?: readonly ContractFault[];
  /** The most that are on at once. By default 2. */
  readonly maxFaults?: number;
}

const SIZES: Readonly<Record<Size, number>> = { tasks: 4, values: 2, resumes: 2, crashes: 2, strays: 1 };

/** Valid options for checking `contract`. They shrink towards the smallest run with no fault. */
export function contractConfigurations(
  bounds: ContractBounds = {},
  ...stray: never[]
): fc.Arbitrary<{ params: ContractParams; faults: ContractFault[] }> {
  const owner = "contractConfigurations";
  checkOptions(bounds, { owner, known: ["max", "faults", "maxFaults"] });
  checkOptions(bounds.max ?? {}, { owner: `\`max\` of ${owner}`, known: Object.keys(SIZES) });
  refuseStray(stray, { owner });
  const all = Object.keys(faults) as ContractFault[];
  const offered = [...new Set(listOf(bounds.faults ?? all, "faults"))] as ContractFault[];
  for (const fault of offered) if (!all.includes(fault)) throw unknownChoice("fault", fault, all);
  const maxFaults = wholeNumber("maxFaults", bounds.maxFaults ?? 2, 0, all.length);
  const size = (name: Size): fc.Arbitrary<number> => {
    const { min, max } = about[name];
    return fc.integer({ min, max: wholeNumber(`max.${name}`, bounds.max?.[name] ?? SIZES[name], min, max) });
  };
  const sizes = { values: size("values"), resumes: size("resumes"), crashes: size("crashes"), strays: size("strays") };
  const params = fc
    .record({ tasks: size("tasks"), gate: size("tasks"), ...sizes, parkedCrash: fc.boolean() })
    .map((drawn) => ({ ...drawn, gate: Math.min(drawn.gate, drawn.tasks) }));
  const chosen = fc.subarray(offered, { maxLength: Math.min(maxFaults, offered.length) });
  return fc.record({ params, faults: chosen }, { noNullPrototype: true });
}
