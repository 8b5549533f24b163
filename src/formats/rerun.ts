import { printable } from "../base/text.ts";
import { casesOf, type Definition, kindOf, type Property, type Stepper } from "../model/definition.ts";
import { breaks, isFair, whyFair } from "../model/run/fairness.ts";
import { whereSettled } from "../model/run/properties.ts";
import { type Run, traceOf } from "../model/run/replay.ts";
import type { Trace } from "../model/trace.ts";
import { propertyReport } from "../results/findings.ts";
import type { PropertyReport } from "../results/reports.ts";
import { followForeign } from "./itf/follow.ts";
import { Follower } from "./trace/follow.ts";
import {
  type Followed,
  loopOf,
  notInitial,
  notTaken,
  type OwnTrace,
  openLoop,
  type RecordedTrace,
} from "./trace/recording.ts";
import { unfairLoop, warningsAbout } from "./trace/warnings.ts";

/** A recorded trace, as today's model runs it. */
export interface Rerun {
  /** The property that it was recorded for. */
  readonly property: string | undefined;
  readonly trace: Trace;
  /** Each property that it breaks, with the part of the trace that does so. */
  readonly violations: readonly PropertyReport[];
  /** How many recorded steps changed nothing and were left out. */
  readonly stutters: number;
  readonly warnings: readonly string[];
}

/** Runs every step again and judges every property afresh. Throws if the model cannot do what was recorded. */
export function rerun(definition: Definition, recorded: RecordedTrace, stepper = definition.dynamics.stepper()): Rerun {
  const followed = "states" in recorded ? followForeign(stepper, recorded) : followOwn(definition, stepper, recorded);
  const { loop, stutters, doubts } = followed;
  const { properties } = definition;
  const endangered = properties.flatMap((property) => {
    if (kindOf(property) !== "liveness" || loop === undefined) return [];
    return casesOf(property).find((each) => breaks(stepper, each, followed.run, loop)) ?? [];
  });
  const fair = endangered.length > 0 ? fairLasso(stepper, followed) : undefined;
  const violations = properties.flatMap((property) => {
    if (kindOf(property) === "invariant") return brokenInvariant(stepper, property, followed.run) ?? [];
    const broken = endangered.find(({ id }) => id === property.id);
    return fair && broken ? propertyReport(stepper, broken, { verdict: "violated", loop, ...fair }) : [];
  });
  const trace = traceOf(stepper, fair?.run ?? followed.run, loop);
  const { property } = recorded;
  return {
    // One that the model lacks is only the file's own text, and goes into exports.
    property: properties.some(({ id }) => id === property) ? property : property && printable(property),
    trace,
    violations,
    stutters,
    warnings: [...warningsAbout(doubts), ...(fair ? [] : endangered.map(({ id }) => unfairLoop(id)))],
  };
}

function followOwn(definition: Definition, stepper: Stepper, recorded: OwnTrace): Followed {
  const follower = new Follower(definition, stepper, { place: "the trace" });
  const misfit = follower.start(recorded.initial);
  if (misfit !== undefined) throw notInitial(misfit);
  recorded.steps.forEach((step, index) => {
    const reason = follower.step(step);
    if (reason !== undefined) throw notTaken(index + 1, reason);
  });
  const loop = loopOf(recorded.loop, recorded.steps.length);
  if (loop !== undefined) {
    const { states } = follower.run();
    const isClosed = stepper.key(states[loop]) === stepper.key(states.at(-1));
    if (!isClosed && follower.step({ state: states[loop] }) !== undefined) throw openLoop(loop);
  }
  const run = follower.run();
  return { run, loop, choices: run.transitions.map((step) => [step]), stutters: 0, doubts: [] };
}

/**
 * The lasso with the reasons why it is fair, if it can be. Where a step of its loop could be one of several actions,
 * an endless run may take them in turn, so the loop is repeated until each fair one has been taken.
 */
function fairLasso(
  stepper: Stepper,
  { run, loop = 0, choices }: Followed,
): { run: Run; fairness: string[] } | undefined {
  const asShown = whyFair(stepper, run, loop);
  if (asShown) return { run, fairness: asShown };
  const fairChoices = choices
    .slice(loop)
    .map((steps) => steps.filter(({ binding }) => isFair(stepper.bindings[binding])));
  const rounds = fairChoices.reduce((most, steps) => Math.max(most, steps.length), 1);
  const round = (turn: number) => fairChoices.map((steps, index) => steps[turn] ?? run.transitions[loop + index]);
  const transitions = [
    ...run.transitions.slice(0, loop),
    ...Array.from({ length: rounds }, (_, turn) => round(turn)).flat(),
  ];
  const repeated = { states: [run.states[0], ...transitions.map(({ state }) => state)], transitions };
  const fairness = whyFair(stepper, repeated, loop);
  return fairness && { run: repeated, fairness };
}

function brokenInvariant(stepper: Stepper, property: Property, run: Run): PropertyReport | undefined {
  const steps = whereSettled(stepper, property, run);
  const prefix = { states: run.states.slice(0, steps + 1), transitions: run.transitions.slice(0, steps) };
  return steps < 0 ? undefined : propertyReport(stepper, property, { verdict: "violated", run: prefix });
}
