// Follows another tool's trace. It gives every state whole, so all that is open is which action led to each.

import { labelOf } from "../../base/show.ts";
import type { Binding, Stepper, Transition } from "../../model/definition.ts";
import { misfits } from "../trace/fit.ts";
import { describeClosest, whyNotEnabled } from "../trace/mismatch.ts";
import {
  type Ambiguity,
  type Followed,
  type ForeignTrace,
  loopOf,
  notInitial,
  notTaken,
  openLoop,
  type RecordedStep,
} from "../trace/recording.ts";
import { bare } from "../trace/variant.ts";
import { agreesByName, agreesByValue, isSame, type Labelled } from "./picks.ts";
import { readVariables, unqualified } from "./variables.ts";

/** What Quint records for a step that is no choice of an `any`. */
const NAMELESS = ["", "step"];

export function followForeign(stepper: Stepper, trace: ForeignTrace): Followed {
  const initial = stepper.initial();
  const { records, marked } = readVariables(trace, initial);
  const states = initial.filter((state) => isSame(state, records[0].state)).slice(0, 1);
  if (states.length === 0) throw notInitial(whyNoneFits(initial, records[0]));

  const choices: Transition[][] = [];
  const doubts: Ambiguity[] = [];
  const take = (record: RecordedStep, number: number): string | undefined => {
    const found = stepsFor(stepper, states.at(-1), record);
    if (typeof found === "string") return found;
    const [first] = found.steps;
    if (first) {
      choices.push(found.steps);
      states.push(first.state);
    }
    doubts.push(...found.doubts.map((doubt) => ({ ...doubt, step: first ? choices.length : number })));
    return undefined;
  };
  /** For each state of the file, its number in the run, which leaves out stuttering steps. */
  const numbers = records.map((record, number) => {
    const reason = number === 0 ? undefined : take(record, number);
    if (reason !== undefined) throw notTaken(number, reason);
    return choices.length;
  });
  const stutters = records.length - states.length;

  const endsAt = (start: number): boolean => stepper.key(states[numbers[start]]) === stepper.key(states.at(-1));
  const start = loopOf(trace.loop, records.length - 1) ?? (marked !== undefined && endsAt(marked) ? marked : undefined);
  if (start !== undefined && take({ state: records[start].state }, start) !== undefined) throw openLoop(start);
  const run = { states, transitions: choices.map(([first]) => first) };
  return { run, loop: start === undefined ? undefined : numbers[start], choices, stutters, doubts };
}

interface Found {
  /** The likeliest comes first. There are none for a stuttering step. */
  readonly steps: Transition[];
  readonly doubts: readonly Omit<Ambiguity, "step">[];
}

/** The steps from `state` that a recorded one may be, or why there is none. */
function stepsFor(stepper: Stepper, state: unknown, record: RecordedStep): Found | string {
  const { action: recorded = "", args: picks = {} } = record;
  const successors = stepper.successors(state);
  const action = [recorded, unqualified(recorded)].find((name) =>
    stepper.bindings.some((each) => isCalled(each, name)),
  );
  const isMeant = (step: Labelled): boolean =>
    (action === undefined || isCalled(step, action)) && agreesByName(step, picks);
  const meant = successors.filter(isMeant);
  const fitting = meant.filter((step) => isSame(step.state, record.state));

  if (isSame(state, record.state) && (action === undefined || fitting.length === 0)) {
    return { steps: [], doubts: action === undefined ? [] : [{ kind: "stutter", names: [action] }] };
  }
  if (meant.length === 0) {
    const known = stepper.bindings.filter((binding) => action === undefined || isCalled(binding, action));
    const used = Object.keys(picks).filter((name) => known.some(({ args }) => Object.hasOwn(args, name)));
    const args = Object.fromEntries(used.map((name) => [name, bare(picks[name])]));
    return whyNotEnabled({ action: action ?? (used.length > 0 ? recorded : undefined), args }, successors);
  }
  const outcomes = meant.map((step) => step.state);
  if (fitting.length === 0) return whyNoneFits(outcomes, record);

  // Equal values under other names may be chance, so they only put a step first. A system's labels have no names.
  const likely = fitting.filter((step) => agreesByValue(step, picks));
  const isSettled = likely.length > 0 && likely.every(({ args }) => Object.keys(args).length === 0);
  const steps = isSettled ? likely : [...new Set([...likely, ...fitting])];
  const labels = [...new Set(steps.map(labelOf))];
  const doubts: Omit<Ambiguity, "step">[] = [];
  if (action === undefined && !NAMELESS.includes(unqualified(recorded))) {
    doubts.push({ kind: "unknown-action", names: [recorded, labels[0]] });
  }
  if (labels.length > 1) doubts.push({ kind: "open", names: labels });
  const isPicked = (each: Binding): boolean => isMeant(each) && agreesByValue(each, picks);
  const picked = action !== undefined && likely.length === 0 ? stepper.bindings.find(isPicked) : undefined;
  if (picked) doubts.push({ kind: "other-picks", names: [labels[0], labelOf(picked)] });
  return { steps, doubts };
}

function whyNoneFits(states: readonly unknown[], record: RecordedStep): string {
  const found = states.map((state) => misfits(state, record.state));
  return describeClosest(found, "the trace");
}

/** A system's label has its arguments in it. */
function isCalled(step: Labelled, name: string): boolean {
  return step.action === name || step.action.startsWith(`${name}(`) || labelOf(step) === name;
}
