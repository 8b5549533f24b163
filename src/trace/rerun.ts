import { RmcError } from "../errors.ts";
import type { Definition, Property, Stepper } from "../model/definition.ts";
import { kindOf } from "../model/definition.ts";
import { show } from "../model/show.ts";
import { stepperFor } from "../model/stepper.ts";
import type { Trace } from "../model/trace.ts";
import type { PropertyReport } from "../report/report.ts";
import { propertyReport } from "../search/findings.ts";
import { breaks, whyFair } from "../search/liveness/confirm.ts";
import { type Run, traceOf } from "../search/replay.ts";
import { settles } from "../search/safety.ts";
import { Follower } from "./follow.ts";
import { damaged, type RecordedTrace } from "./recording.ts";

/** A recorded trace, as today's model runs it. */
export interface Rerun {
  /** The property that it was recorded for. */
  readonly property: string | undefined;
  readonly trace: Trace;
  /** Each property that it breaks, with the part of the trace that does so. */
  readonly violations: readonly PropertyReport[];
}

/** Runs every step again and judges every property afresh. Throws if the model cannot do what was recorded. */
export function rerun(definition: Definition, recorded: RecordedTrace): Rerun {
  const stepper = stepperFor(definition);
  const follower = new Follower(stepper, { place: "the trace" });
  refuseMisfit("Its first state is not an initial state", follower.start(recorded.initial));
  recorded.steps.forEach((step, index) => {
    refuseMisfit(`Step ${index + 1} cannot be taken`, follower.step(step));
  });
  const loop = closedLoop(stepper, follower, recorded);
  const run = follower.run();
  const violations = definition.properties.flatMap((property) => violationOf(stepper, property, run, loop) ?? []);
  const trace = traceOf(stepper, run);
  return { property: recorded.property, trace: loop === undefined ? trace : { ...trace, loop }, violations };
}

function refuseMisfit(what: string, reason: string | undefined): void {
  if (reason === undefined) return;
  const advice = "The model has changed since the trace was made, or the trace was edited or is another model's.";
  throw new RmcError("outdated-trace", `The trace does not fit the model. ${what}: ${reason}\n${advice}`);
}

/** Some tools leave out the step that closes a loop, so it is added if the model has one. */
function closedLoop(stepper: Stepper, follower: Follower, { loop, steps }: RecordedTrace): number | undefined {
  if (loop === undefined) return undefined;
  if (typeof loop !== "number" || !Number.isInteger(loop) || loop < 0 || loop > steps.length) {
    throw damaged(`\`loop\` is ${show(loop)}, but must be the number of a state, from 0 to ${steps.length}`);
  }
  const { states } = follower.run();
  const isClosed = stepper.key(states[loop]) === stepper.key(states.at(-1));
  if (isClosed || follower.step({ state: states[loop] }) === undefined) return loop;
  throw damaged(`its last state does not lead back to state ${loop}, where the loop starts`);
}

function violationOf(stepper: Stepper, property: Property, run: Run, loop?: number): PropertyReport | undefined {
  if (kindOf(property) === "invariant") {
    const steps = run.states.findIndex((state) => settles(stepper, property, state));
    const prefix = { states: run.states.slice(0, steps + 1), transitions: run.transitions.slice(0, steps) };
    return steps < 0 ? undefined : propertyReport(stepper, property, { verdict: "violated", run: prefix });
  }
  if (kindOf(property) === "reachable" || loop === undefined || !breaks(stepper, property, run, loop)) return undefined;
  const fairness = whyFair(stepper, run, loop);
  return fairness && propertyReport(stepper, property, { verdict: "violated", run, loop, fairness });
}
