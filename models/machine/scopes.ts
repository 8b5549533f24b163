// What Parallel and Map states do, and what the engine does with a whole execution.
import { canRunTwice } from "../workflow/workflow.ts";
import { type AddMove, idsOf, indexesIn, move } from "./actions.ts";
import { isComputed, type MachineDefinition } from "./definition.ts";
import { READER_FAILED, WRITER_FAILED } from "./error-names.ts";
import { type MachineNode, reportedAs, type Scope } from "./machine.ts";
import { canAbandon, enterState, giveUpScope, goOn, isAt, runAgain, stopScopes } from "./moves.ts";
import { sayAbandoned, withError } from "./sentences.ts";
import type { RunState } from "./state.ts";
import type { Watches } from "./watch.ts";

interface Failure {
  readonly scope: Scope;
  readonly origin: string;
  readonly error: string;
}

export function scopeMoves(watches: Watches): AddMove[] {
  const { machine } = watches;
  const { runtime, from } = machine.workflow;
  const owners = machine.nodes.filter(({ inner }) => inner.length > 0);
  const followed = (s: RunState, { inner }: MachineNode): Scope[] =>
    inner.filter(({ index }) => watches.of(s).followed.has(index));
  const isOpen = (s: RunState, node: MachineNode): boolean => isAt(s, node) && s.threads[node.scope.index].isOpen;
  const isClosed = (s: RunState, node: MachineNode): boolean => isAt(s, node) && !s.threads[node.scope.index].isOpen;
  const isThrough = (s: RunState, node: MachineNode): boolean =>
    isOpen(s, node) && node.canSucceed && node.inner.every(({ index }) => s.threads[index].at === null);
  const failuresOf = ({ state, inner }: MachineNode): Failure[] =>
    inner.flatMap((scope) =>
      [...scope.escapes].flatMap(([error, origin]) => (reportedAs(state, error) ? [{ scope, origin, error }] : [])),
    );

  /** A branch that is not stepped through, or another item, fails. It is sure to only if it cannot succeed. */
  const others = (name: string, areSure: boolean): AddMove => {
    const lists = new Map(
      owners.map((node) => [node.id, failuresOf(node).filter(({ scope }) => scope.canSucceed !== areSure)]),
    );
    const failureOf = (args: { state: string; failure: number }): Failure =>
      lists.get(args.state)?.[args.failure] as Failure;
    return move(name, {
      each: { state: idsOf(owners), failure: indexesIn([...lists.values()]), abandons: [false, true] },
      ...(areSure && { fair: "strong" }),
      when(s, args) {
        const node = machine.node(args.state);
        if (failureOf(args) === undefined || !isOpen(s, node)) return false;
        if (args.abandons && !canAbandon(watches, s, node.id)) return false;
        const { index } = failureOf(args).scope;
        if (node.state.Type === "Parallel") return !watches.of(s).followed.has(index);
        // Spec, "Map State": with a MaxConcurrency of 1, an item begins only when the one before has ended.
        return node.state.MaxConcurrency !== 1 || s.threads[index].at === null;
      },
      run(s, args) {
        const { state, scope, inner } = machine.node(args.state);
        stopScopes(s, inner, args.abandons);
        s.threads[scope.index].error = reportedAs(state, failureOf(args).error) as string;
      },
      say(before, args) {
        const { origin, error } = failureOf(args);
        const where = machine.node(args.state).state.Type === "Map" ? "for another item" : "in another branch";
        return `${where}, ${origin} fails${withError(error)}, and so does ${args.state}${sayAbandoned(before, args.abandons)}`;
      },
    });
  };

  const mapError = (name: string, error: string, isDue: typeof isOpen, words: string): AddMove =>
    move(name, {
      each: { state: idsOf(owners.filter(({ errors }) => errors.includes(error))) },
      when: (s, { state }) => isDue(s, machine.node(state)),
      run(s, { state }) {
        s.threads[machine.node(state).scope.index].error = error;
      },
      say: (_, { state }) => `${state} ${words}`,
    });

  const isExpress = ({ ProcessorConfig: config }: MachineDefinition): boolean =>
    config?.ExecutionType === "EXPRESS" || isComputed(config?.ExecutionType);
  // Guide, "Execution guarantees": a Standard workflow repeats nothing, and a start under a name in use starts nothing.
  // An Express workflow runs at least once, and its name stops no second start.
  const startsTwice = canRunTwice(machine.workflow);
  const again =
    runtime.type === "express"
      ? "Express runs the execution a second time"
      : "the starting message arrives again, and begins another execution";

  return [
    // Spec, "Parallel State" and "Map State".
    move("open", {
      each: { state: idsOf(owners) },
      fair: "strong",
      when: (s, { state }) => isClosed(s, machine.node(state)),
      run(s, { state }) {
        const node = machine.node(state);
        s.threads[node.scope.index].isOpen = true;
        for (const scope of followed(s, node)) enterState(s, scope, scope.definition.StartAt);
      },
      say: (_, { state }) => `${state} begins its ${machine.node(state).state.Type === "Map" ? "items" : "branches"}`,
    }),
    move("join", {
      each: { state: idsOf(owners) },
      fair: "strong",
      when: (s, { state }) => isThrough(s, machine.node(state)),
      run: (s, { state }) => goOn(watches, s, machine.node(state)),
      say: (_, { state }) => `${state} is through`,
    }),
    others("other-fails", false),
    others("other-ends", true),
    // Guide, "Error names".
    mapError("read-fails", READER_FAILED, isClosed, "cannot read its items"),
    mapError("write-fails", WRITER_FAILED, isThrough, "cannot write its results"),

    move("rerun-item", {
      each: { state: idsOf(owners.filter(({ inner }) => isExpress(inner[0].definition))) },
      when: (s, { state }) => !s.reran && isOpen(s, machine.node(state)) && watches.of(s).line.includes(state),
      run(s, { state }) {
        const { inner } = machine.node(state);
        stopScopes(s, inner, false);
        runAgain(watches, s, true);
        enterState(s, inner[0], inner[0].definition.StartAt);
        s.reran = true;
      },
      say: (_, { state }) => `Express runs an item of ${state} a second time`,
    }),

    // The run follows only the new execution. That hides nothing: it may begin at any point of the old one.
    move("rerun", {
      each: { times: runtime.type === "express" || startsTwice ? [2] : [] },
      when: (s) => !s.reran && s.effect.sent,
      run(s) {
        stopScopes(s, machine.scopes.slice(0, 1), false);
        runAgain(watches, s, true);
        for (const gate of Object.keys(s.answers)) s.answers[gate] = null;
        Object.assign(s.effect, { standing: false, late: false });
        enterState(s, machine.scopes[0], machine.scopes[0].definition.StartAt);
        s.reran = true;
      },
      say: () => again,
    }),

    // Guide, "Error names": an execution that outruns its TimeoutSeconds fails, and no Catch sees that.
    move("expire", {
      each: { abandons: (from as MachineDefinition).TimeoutSeconds === undefined ? [] : [false, true] },
      fair: "weak",
      when: (s, { abandons }) => s.threads[0].at !== null && (!abandons || canAbandon(watches, s, undefined)),
      run(s, { abandons }) {
        stopScopes(s, machine.scopes.slice(0, 1), abandons);
        giveUpScope(watches, s, machine.scopes[0]);
      },
      say: (before, { abandons }) => `the execution runs out of its TimeoutSeconds${sayAbandoned(before, abandons)}`,
    }),
  ];
}
