// What becomes of an error: Retry comes first, then Catch, and then the scope fails. Spec, "Fallback states".
//
// Retries are not counted. One retry shows whatever more would, and Retry may give up at any time, as it would if each
// further attempt failed before its effect.
import { type AddMove, idsOf, move } from "./actions.ts";
import { ENDLESS, retriesOf } from "./error-names.ts";
import { catcherFor, type MachineNode, reportedAs, retrierFor, tolerates } from "./machine.ts";
import { canAbandon, enterState, giveUpScope, leaveState, passAnyTime, runAgain, stopScopes } from "./moves.ts";
import { sayAbandoned, sayUsedUp } from "./sentences.ts";
import { hasFailedUndo, type MachineState, type RunState, threadAt } from "./state.ts";
import type { Watches } from "./watch.ts";

export function handlingMoves(watches: Watches): AddMove[] {
  const { machine, paths } = watches;
  const failing = machine.nodes.filter(({ errors }) => errors.length > 0);
  const errorAt = (s: RunState, { id, scope }: MachineNode): string | null =>
    s.threads[scope.index].at === id ? s.threads[scope.index].error : null;
  const retriesAt = (s: RunState, node: MachineNode): number => retriesOf(retrierFor(node, errorAt(s, node) as string));
  const isFinal = (s: RunState, node: MachineNode): boolean =>
    errorAt(s, node) !== null && retriesAt(s, node) < ENDLESS;
  const caughtAt = (s: RunState, node: MachineNode): string | undefined =>
    catcherFor(node, errorAt(s, node) as string)?.Next;
  const escapes = (s: RunState, node: MachineNode): boolean => isFinal(s, node) && caughtAt(s, node) === undefined;
  const ownerOf = ({ scope }: MachineNode): MachineNode | undefined => machine.node(scope.owner);
  const noteFailure = (s: MachineState, { id }: MachineNode): void => {
    const { undos } = watches.of(s);
    if (undos.length === 0 || !Object.hasOwn(s.failedUndos, id)) return;
    if (undos.includes(id) || !hasFailedUndo(s)) s.failedUndos[id] = true;
  };

  return [
    // Spec, "Retrying after error". The Retry of a Parallel or a Map runs all of it again.
    move("retry", {
      each: { state: idsOf(failing.filter(({ state }) => state.Retry)) },
      fair: "strong",
      when: (s, { state }) => errorAt(s, machine.node(state)) !== null && retriesAt(s, machine.node(state)) > 0,
      run(s, { state }) {
        const { line, outlastsKey } = watches.of(s);
        s.threads[machine.node(state).scope.index] = threadAt(state);
        if (state !== s.watch && line.includes(state)) runAgain(watches, s, isDistributed(machine.node(state)));
        else if (state === s.watch && outlastsKey) passAnyTime(watches, s);
      },
      say: (_, { state }) => `Retry runs ${machine.node(state).step ? "" : "all of "}${state} again`,
    }),

    move("catch", {
      each: { state: idsOf(failing.filter(({ state }) => state.Catch)) },
      fair: "strong",
      when: (s, { state }) => isFinal(s, machine.node(state)) && caughtAt(s, machine.node(state)) !== undefined,
      run(s, { state }) {
        const node = machine.node(state);
        const to = caughtAt(s, node) as string;
        // A loop that only an error closes is a retry by another name.
        if (!paths.isInLoop(node) && !paths.isHandler(watches.of(s).node)) s.effect.renews = false;
        leaveState(watches, s, node, to, true);
        noteFailure(s, node);
        passAnyTime(watches, s);
        enterState(s, node.scope, to);
      },
      say(before, { state }) {
        const node = machine.node(state);
        return `${sayUsedUp(state, retriesAt(before, node))}Catch sends the run to ${caughtAt(before, node)}`;
      },
    }),

    // Spec, "Errors": an error that nothing handles fails its scope, and so the state around it or the execution.
    move("give-up", {
      each: { state: idsOf(failing), abandons: [false, true] },
      fair: "strong",
      when(s, { state, abandons }) {
        const [node, owner] = [machine.node(state), ownerOf(machine.node(state))];
        if (!escapes(s, node) || (abandons && !canAbandon(watches, s, owner?.id))) return false;
        return owner === undefined || tolerates(owner.state) !== "all";
      },
      run(s, { state, abandons }) {
        const [node, owner] = [machine.node(state), ownerOf(machine.node(state))];
        const error = errorAt(s, node) as string;
        noteFailure(s, node);
        stopScopes(s, owner?.inner ?? [node.scope], abandons);
        if (owner) s.threads[owner.scope.index].error = reportedAs(owner.state, error) as string;
        else giveUpScope(watches, s, node.scope);
      },
      say(before, { state, abandons }) {
        const node = machine.node(state);
        const uncaught = node.state.Type === "Fail" ? "" : "no Catch takes the error, so ";
        const fails = `${ownerOf(node)?.id ?? "the execution"} fails${sayAbandoned(before, abandons)}`;
        return `${sayUsedUp(state, retriesAt(before, node))}${uncaught}${fails}`;
      },
    }),

    // Spec, "Map State": ToleratedFailureCount and ToleratedFailurePercentage.
    move("tolerate", {
      each: {
        state: idsOf(
          failing.filter((node) => ownerOf(node) && tolerates((ownerOf(node) as MachineNode).state) !== "none"),
        ),
      },
      fair: "strong",
      when: (s, { state }) => escapes(s, machine.node(state)),
      run(s, { state }) {
        const node = machine.node(state);
        noteFailure(s, node);
        stopScopes(s, [node.scope], false);
        giveUpScope(watches, s, node.scope);
      },
      say: (before, { state }) =>
        `${sayUsedUp(state, retriesAt(before, machine.node(state)))}the item fails, which ${ownerOf(machine.node(state))?.id} tolerates`,
    }),
  ];
}

/** Each item of a distributed Map is an execution with a name of its own. */
function isDistributed({ inner }: MachineNode): boolean {
  return inner[0]?.definition.ProcessorConfig?.Mode === "DISTRIBUTED";
}
