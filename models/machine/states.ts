// What Task, Choice, Pass, Wait, Succeed and Fail states do.
//
// Every way forward is strongly fair: a loop that can be left is left in the end. So is an error that a Catch expects
// by name, since it may be the loop's way out.
import type { WorkflowStep } from "../workflow/workflow.ts";
import { type AddMove, idsOf, indexesIn, move } from "./actions.ts";
import { onwardOf } from "./definition.ts";
import { isRefusalName, isTimeout, TASK_FAILED } from "./error-names.ts";
import type { MachineNode } from "./machine.ts";
import { goOn, isAt, isFelt, land, passAnyTime } from "./moves.ts";
import { sayCall, sayError, sayLate, withError } from "./sentences.ts";
import type { MachineState, RunState } from "./state.ts";
import type { Watches } from "./watch.ts";

/** When the effect of an attempt that goes wrong lands: before the error, after it, or never. */
const LANDINGS = ["before", "later", "never"] as const;
type Landing = (typeof LANDINGS)[number];

export function stateMoves(watches: Watches): AddMove[] {
  const { machine } = watches;
  const ofType = (...types: string[]): MachineNode[] => machine.nodes.filter(({ state }) => types.includes(state.Type));
  const [tasks, choices, failing] = [ofType("Task"), ofType("Choice"), ofType("Choice", "Fail")];
  const isHere = (s: RunState, { state }: { state: string }): boolean => isAt(s, machine.node(state));
  const isExpected = ({ state }: MachineNode, error: string): boolean =>
    error !== TASK_FAILED && (state.Catch ?? []).some(({ ErrorEquals }) => ErrorEquals.includes(error));

  const errors = (name: string, areExpected: boolean): AddMove => {
    const lists = new Map(
      tasks.map((task) => [task.id, task.errors.filter((error) => isExpected(task, error) === areExpected)]),
    );
    const errorOf = (args: { state: string; error: number }): string => lists.get(args.state)?.[args.error] as string;
    return move(name, {
      each: {
        state: idsOf(tasks).filter((id) => lists.get(id)?.length),
        error: indexesIn([...lists.values()]),
        lands: LANDINGS,
      },
      ...(areExpected && { fair: "strong" }),
      when: (s, args) =>
        errorOf(args) !== undefined &&
        isHere(s, args) &&
        canLand(watches, s, machine.node(args.state), errorOf(args), args.lands),
      run(s, args) {
        const task = machine.node(args.state);
        if (args.lands === "before") land(watches, s, task);
        if (args.lands === "later") s.effect.late = true;
        answer(watches, s, task, "no");
        s.threads[task.scope.index].error = errorOf(args);
      },
      say: (before, args, after) =>
        sayError(watches, before, after, machine.node(args.state), errorOf(args), args.lands),
    });
  };

  return [
    move("call", {
      each: { state: idsOf(tasks) },
      fair: "strong",
      when: isHere,
      run(s, { state }) {
        const task = machine.node(state);
        land(watches, s, task);
        answer(watches, s, task, "yes");
        if (Object.hasOwn(s.failedUndos, state)) s.failedUndos[state] = false;
        goOn(watches, s, task);
      },
      say: (before, { state }, after) => sayCall(watches, before, after, machine.node(state)),
    }),
    errors("error", false),
    errors("expected-error", true),

    move("land", {
      fair: "weak",
      when: (s) => s.effect.late,
      run(s) {
        s.effect.late = false;
        s.effect.wasLate = true;
        land(watches, s, watches.of(s).node);
      },
      say: (before, _, after) => sayLate(watches, before, after),
    }),

    // Spec, "Choice State". Data is not followed, so any rule may be the first that matches.
    move("choose", {
      each: { state: idsOf(choices), rule: indexesIn(choices.map(({ state }) => onwardOf(state))) },
      fair: "strong",
      when: (s, args) => isHere(s, args) && args.rule < onwardOf(machine.node(args.state).state).length,
      run: (s, { state, rule }) => goOn(watches, s, machine.node(state), onwardOf(machine.node(state).state)[rule]),
      say: (_, { state, rule }) => `${state} chooses ${onwardOf(machine.node(state).state)[rule]}`,
    }),

    // Spec, "Pass State", "Wait State" and "Succeed State". A Succeed ends only its own scope.
    move("pass", {
      each: { state: idsOf(ofType("Pass", "Wait", "Succeed")) },
      fair: "strong",
      when: isHere,
      run(s, { state }) {
        if (machine.node(state).state.Type === "Wait") passAnyTime(watches, s);
        goOn(watches, s, machine.node(state));
      },
      say: (_, { state }) => `the run ${machine.node(state).state.Next ? "passes" : "comes to"} ${state}`,
    }),

    // Spec, "Fail State", and "Choice State" for one with no Default.
    move("fail", {
      each: { state: idsOf(failing), error: indexesIn(failing.map((node) => node.errors)) },
      fair: "strong",
      when: (s, args) => isHere(s, args) && args.error < machine.node(args.state).errors.length,
      run(s, { state, error }) {
        const { scope, errors: reported } = machine.node(state);
        s.threads[scope.index].error = reported[error];
      },
      say(_, { state, error }) {
        const node = machine.node(state);
        if (node.state.Type === "Choice") return `no rule of ${state} matches, and it has no Default`;
        return `the run comes to ${state}, which fails${withError(node.errors[error])}`;
      },
    }),
  ];
}

/**
 * A refusal comes before the effect. Any other error may come after it, and work that timed out may go on. Guide, "Run
 * a Job (.sync)": the engine only tries to cancel a job. Nor does it stop whoever holds a task token.
 */
function canLand(watches: Watches, s: RunState, task: MachineNode, error: string, lands: Landing): boolean {
  if (lands === "never") return true;
  if (!isFelt(watches, s, task)) return false;
  const { errors } = task.step as WorkflowStep;
  if (isTimeout(error)) return lands === "before" || s.watch === task.id;
  return lands === "before" && !isRefusalName(error, task.state) && errors !== "before-effect";
}

/**
 * Guide, "Wait for a Callback with the Task Token": the task succeeds on SendTaskSuccess, which is its yes. The yes of
 * an approval that only an error leads to, such as an escalation, stands in for those that the run has not had.
 */
function answer(watches: Watches, s: MachineState, task: MachineNode, given: "yes" | "no"): void {
  if (!task.step?.approval) return;
  const { required, optional } = watches.of(s);
  const gates = [...required, ...optional];
  const standsIn = given === "yes" && watches.paths.isHandler(task);
  const isPast = (gate: string): boolean => s.answers[gate] === "no";
  for (const gate of gates) if (gate === task.id || (standsIn && isPast(gate))) s.answers[gate] = given;
  if (s.watch !== task.id) passAnyTime(watches, s);
}
