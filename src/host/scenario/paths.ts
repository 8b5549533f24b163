// Loading an application costs far more than running it. Its histories are mostly the same few paths through the code,
// taken by each copy, in each life and at each time. So a life goes straight on along a path that another has taken,
// while it is still in memory, and the audit takes each path once.
import type { Cause, HistoryNode } from "./nodes.ts";

type Onward = Omit<Extract<Cause, { parent: HistoryNode }>, "parent">;

export class Paths {
  private readonly numbers = new Map<string, number>();
  private readonly ofNode = new WeakMap<HistoryNode, number>();
  /** By path, how it was first continued. */
  private readonly onward = new Map<number, Onward>();

  /** `name` is that of its process. */
  note(node: HistoryNode, name: string): void {
    const { cause, waits, ending, uncaught } = node;
    const before = cause.parent && this.ofNode.get(cause.parent);
    const way = cause.parent ? `${before} ${cause.position} ${cause.isFailure}` : `${cause.start.entry} ${name}`;
    const places = waits.map((wait) => `${wait.kind === "call" ? wait.call.name : wait.kind} ${wait.at}`);
    const key = `${way} ${typeof (cause as Onward).answer === "number" && (cause as Onward).answer} ${places} ${ending?.threw} ${uncaught?.threw}`;
    this.numbers.set(key, this.numbers.get(key) ?? this.numbers.size);
    this.ofNode.set(node, this.numbers.get(key) as number);
    if (cause.parent && before !== undefined && !this.onward.has(before)) this.onward.set(before, cause);
  }

  /** The step that is likely to come next, and when. */
  foreseen(node: HistoryNode): { cause: Cause; clock: number } | undefined {
    const onward = this.onward.get(this.ofNode.get(node) ?? -1);
    const wait = onward && node.waits[onward.position];
    if (!wait || node.waits.some(({ kind }) => kind === "until")) return undefined;
    const clock = Math.max(node.clock, wait.kind === "timer" ? wait.due : 0);
    return { cause: { ...onward, parent: node }, clock };
  }

  /** Without all but one of those that are on the same path. */
  distinct(nodes: readonly HistoryNode[]): HistoryNode[] {
    return [...new Map(nodes.map((node) => [this.ofNode.get(node) ?? node, node])).values()];
  }
}
