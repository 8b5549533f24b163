// What the shape of a machine says of each state: whether it is a handler, is in a loop, or lies behind an approval.
import { onwardOf } from "./definition.ts";
import { type MachineNode, onFailure, onSuccess, type Scope, type StateMachine, successorsOf } from "./machine.ts";

/** A way back that takes no error, and the states that it goes round. */
interface Loop {
  readonly from: string;
  readonly to: string;
  readonly body: ReadonlySet<string>;
}

export class MachinePaths {
  private readonly machine: StateMachine;
  /** The states that a run comes to when nothing goes wrong in their scope. */
  private readonly smooth = new Set<string>();
  /** Those of them that a run comes to without giving up. */
  private readonly main = new Set<string>();
  private readonly cyclic = new Set<string>();
  private readonly loops: Loop[] = [];

  constructor(machine: StateMachine) {
    this.machine = machine;
    for (const { definition, nodes } of machine.scopes) {
      const smooth = machine.reach([definition.StartAt], this.intended);
      const withoutUndos = (node: MachineNode): string[] =>
        this.intended(node).filter((to) => !machine.node(to).step?.undoes);
      const direct = machine.reach([definition.StartAt], withoutUndos);
      const canEndDirectly = nodes.some((node) => direct.has(node.id) && isEnd(node));
      for (const id of smooth) this.smooth.add(id);
      for (const id of canEndDirectly ? direct : smooth) this.main.add(id);
      for (const node of nodes)
        if (machine.reach(this.intended(node), this.intended).has(node.id)) this.cyclic.add(node.id);
      const seen = new Set<string>();
      for (const id of machine.reach([definition.StartAt], successorsOf)) this.findLoops(id, [], seen);
    }
  }

  /** The back edges of a depth-first search. */
  private findLoops(id: string, above: readonly string[], seen: Set<string>): void {
    const { machine } = this;
    if (above.includes(id)) {
      const from = above.at(-1) as string;
      const ahead = [...machine.reach([id], this.intended)];
      const before = (node: MachineNode): string[] =>
        node.id === id ? [] : ahead.filter((other) => this.intended(machine.node(other)).includes(node.id));
      this.loops.push({ from, to: id, body: machine.reach([from], before) });
    } else if (!seen.has(id)) {
      seen.add(id);
      for (const to of this.intended(machine.node(id))) this.findLoops(to, [...above, id], seen);
    }
  }

  /** A Parallel that always fails is a race, whose Catch is the way on. */
  private readonly intended = (node: MachineNode): string[] => (node.canSucceed ? onSuccess(node) : onFailure(node));

  /** Whether a scope that ends in this state has done its job. */
  isFinish({ id }: MachineNode): boolean {
    return this.main.has(id);
  }

  /** Whether only an error leads to a state, or to one around it. */
  isHandler(node: MachineNode): boolean {
    return this.machine.lineOf(node).some(({ id }) => !this.smooth.has(id));
  }

  /**
   * Whether a move within the scope of `node` means its next visit to have a new effect: the move takes the way back of
   * a loop around it, or it is a handler and the move leads back to the usual states.
   */
  renews(from: MachineNode, to: string, isCaught: boolean, node: MachineNode): boolean {
    if (!this.smooth.has(node.id) && !this.smooth.has(from.id) && this.smooth.has(to)) return true;
    const loops = this.loops.filter(({ body }) => body.has(node.id) && body.has(from.id));
    const isError = isCaught && from.canSucceed;
    // A Catch that leads where Next does only ignores the error.
    if (loops.length === 0 || (isError && to !== from.state.Next)) return false;
    const idles = (one: MachineNode): string[] => (isIdle(one) ? onwardOf(one.state) : []);
    const way = [from.id, ...this.machine.reach([to], idles)];
    if (way.at(-1) !== node.id) return loops.some((loop) => loop.from === from.id && loop.to === to);
    // A Catch into the Wait and Pass states just ahead of `node` is a retry, so a round begins before them.
    if (isIdle(from) || (isError && from === node)) return false;
    return loops.some((loop) => way.some((id, at) => loop.from === id && loop.to === way[at + 1]));
  }

  isInLoop(node: MachineNode): boolean {
    return this.machine.lineOf(node).some(({ id }) => this.cyclic.has(id));
  }

  /**
   * The approvals that a task lies behind. It needs one that every error-free path to it passes. Any other counts only
   * if the run asked it, got no yes, and came to the task all the same.
   */
  gatesOf(task: MachineNode): { required: string[]; optional: string[] } {
    const gates = { required: [] as string[], optional: [] as string[] };
    if (task.step?.unapproved || this.isHandler(task)) return gates;
    for (const node of this.machine.lineOf(task)) {
      for (const other of node.scope.nodes.filter((one) => one !== node && this.smooth.has(one.id))) {
        const asked = this.approvalsIn(other);
        if (asked.length === 0 || !this.machine.reach(onSuccess(other), this.intended).has(node.id)) continue;
        const isPassed = this.isUnavoidable(other, (reached) => reached.has(node.id));
        for (const [id, isAlways] of asked) gates[isPassed && isAlways ? "required" : "optional"].push(id);
      }
    }
    return gates;
  }

  /** The approvals in a state or within it, and whether each is passed whenever the state succeeds with no error. */
  private approvalsIn(node: MachineNode): [id: string, isAlways: boolean][] {
    if (node.step?.approval) return [[node.id, true]];
    const canEnd = (scope: Scope) => (reached: Set<string>) =>
      scope.nodes.some((one) => reached.has(one.id) && isEnd(one));
    return node.inner.flatMap((scope) =>
      scope.nodes
        .filter(({ id }) => this.smooth.has(id))
        .flatMap((inner) =>
          this.approvalsIn(inner).map(([id, isAlways]): [string, boolean] => [
            id,
            isAlways && this.isUnavoidable(inner, canEnd(scope)),
          ]),
        ),
    );
  }

  private isUnavoidable(node: MachineNode, isReached: (reached: Set<string>) => boolean): boolean {
    const reached = this.machine.reach([node.scope.definition.StartAt], (one) =>
      one === node ? [] : this.intended(one),
    );
    reached.delete(node.id);
    return !isReached(reached);
  }

  /** The states that no run comes to. */
  unreached(): MachineNode[] {
    return this.machine.scopes.flatMap(({ definition, nodes }) => {
      const reached = this.machine.reach([definition.StartAt], successorsOf);
      return nodes.filter(({ id }) => !reached.has(id));
    });
  }
}

function isEnd(node: MachineNode): boolean {
  return node.canSucceed && onwardOf(node.state).length === 0;
}

function isIdle({ state }: MachineNode): boolean {
  return state.Type === "Wait" || state.Type === "Pass";
}
