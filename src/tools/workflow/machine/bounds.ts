// What a pass of a state machine covers, what rmc guessed of its tasks, and which of its rules can do nothing.
import { type MachineDefinition, statesIn } from "../../../../models/machine/definition.ts";
import { errorNamesIn, PREDEFINED } from "../../../../models/machine/error-names.ts";
import { StateMachine } from "../../../../models/machine/machine.ts";
import { MachinePaths } from "../../../../models/machine/paths.ts";
import {
  canRunTwice,
  DEFAULT_RUNTIME,
  hasApproval,
  startsOf,
  type Workflow,
  type WorkflowRuntime,
} from "../../../../models/workflow/workflow.ts";
import { didYouMean, nearest } from "../../../base/errors.ts";
import { keyBounds, undoBounds } from "../assumptions.ts";
import { aboutSteps, byDuration, listed } from "../names.ts";
import { guessesIn } from "./tasks.ts";

/** What a task's name says, when it may compensate another. */
const SOUNDS_LIKE_UNDO = /cancel|refund|release|revert|roll.?back|undo|compensat|restore|void/i;

export function machineOrigins({ from, steps }: Workflow): Map<string, string> {
  const guesses = guessesIn(from as MachineDefinition, statesIn(from as MachineDefinition));
  const isGuessed = (id: string, effect: string): boolean => (guesses.get(id)?.fields.effect ?? "plain") === effect;
  return new Map(
    steps.map(({ id, effect }) => [id, isGuessed(id, effect) ? (guesses.get(id)?.why ?? "") : "as you set it"]),
  );
}

export function machineBounds(workflow: Workflow): string[] {
  const { steps, runtime } = workflow;
  const machine = new StateMachine(workflow);
  const paths = new MachinePaths(machine);
  const has = (type: string): boolean => machine.nodes.some(({ state }) => state.Type === type);
  const engine =
    runtime.type === "express"
      ? "An Express workflow, which may run twice"
      : "A Standard workflow, whose engine repeats nothing itself";
  const starts = startsOf(workflow) > 1 ? `more than once${canRunTwice(workflow) ? "" : " under one name"}` : "once";
  const isUndoLike = ({ id, undoes }: Workflow["steps"][number]): boolean =>
    !undoes && SOUNDS_LIKE_UNDO.test(id) && paths.isHandler(machine.node(id));
  return [
    `${engine}, started ${starts}, and neither stopped nor redriven. If that is wrong, set runtime.type or runtime.starts.`,
    `Data is not followed: ${has("Choice") ? "every rule of a Choice can be taken, and " : ""}no path or expression fails unless a rule names its error.`,
    ...(has("Map") ? ["A Map has one item or more, each with effects of its own."] : []),
    ...(machine.nodes.some((node) => paths.isInLoop(node))
      ? ["A loop may go round any number of times, with a new effect each time, and is left if it can be."]
      : []),
    ...aboutSteps(
      steps,
      ({ errors }) => errors !== "none",
      () => "A task can fail before or after its effect, but a service's refusal, such as throttling, comes before it.",
    ),
    ...aboutSteps(
      steps,
      ({ errors }) => errors === "none",
      (names) => `It is assumed that no error comes from ${names}.`,
    ),
    ...aboutSteps(
      steps,
      ({ errors }) => errors === "before-effect",
      (names) => `An error of ${names} is assumed to come before its effect.`,
    ),
    ...aboutSteps(
      steps,
      ({ timeout }) => timeout,
      (names, timed) => {
        const limits = byDuration(timed, ({ timeout }) => timeout);
        return `An attempt at ${names} can time out${limits && ` (${limits})`}, and its work may go on.`;
      },
    ),
    ...aboutSteps(
      steps,
      ({ approval }) => approval,
      (names) =>
        `SendTaskSuccess counts as a yes for ${names}, whatever its output says. It or a failure is assumed to come.`,
    ),
    ...aboutSteps(
      steps,
      () => true,
      () =>
        "A task's effect is guessed from what it calls. To correct one: --set steps.NAME.effect=none, plain or keyed.",
    ),
    ...aboutSteps(
      steps,
      ({ effect }) => effect !== "none",
      () =>
        "A task's effect is its call. What a queue, an asynchronous function or another execution does later is not checked.",
    ),
    ...keyBounds(workflow),
    ...undoBounds(workflow),
    ...aboutSteps(
      steps,
      isUndoLike,
      (names) => `No undo is checked for ${names}. If one compensates a task: --set steps.NAME.undoes=TASK.`,
    ),
  ];
}

export function machineWarnings(workflow: Workflow): string[] {
  const machine = new StateMachine(workflow);
  const raised = [...PREDEFINED, ...machine.nodes.flatMap(({ state }) => state.Error ?? [])];
  const isUnknown = (name: string): boolean => /^States\.(?!Http\.)/.test(name) && !raised.includes(name);
  const unknown = errorNamesIn(machine.nodes.map(({ state }) => state)).filter(isUnknown);
  const unreached = new MachinePaths(machine).unreached().map(({ id }) => id);
  return [
    ...unknown.map((name) => {
      const where = listed(
        machine.nodes.filter(({ state }) => errorNamesIn([state]).includes(name)).map(({ id }) => id),
      );
      return `No state reports ${name}, so the rule for it in ${where} never applies.${didYouMean(nearest(name, PREDEFINED))}`;
    }),
    ...(unreached.length > 0 ? [`No run comes to ${listed(unreached)}.`] : []),
    ...inertSettings(workflow).map(
      (name) => `${name} (${workflow.runtime[name]}) has no effect: Step Functions decides that.`,
    ),
  ];
}

function inertSettings(workflow: Workflow): (keyof WorkflowRuntime)[] {
  const used = ["type", "starts", "runs", ...(hasApproval(workflow) ? [] : ["deliveries"])];
  const names = Object.keys(workflow.runtime) as (keyof WorkflowRuntime)[];
  const defaults = { ...DEFAULT_RUNTIME, crashes: 0, freezes: 0 };
  return names.filter((name) => !used.includes(name) && workflow.runtime[name] !== defaults[name]);
}
