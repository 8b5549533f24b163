// What the tree of histories gains from an adapter's calls whose replies say nothing, and only let later calls go.
import type { Reply, ServiceCall, Wait } from "../../model/scenario/code.ts";
import type { Plan } from "../../model/scenario/plan.ts";
import { type Cause, causeKeyOf, type HistoryNode, standingOf, waitKeyOf } from "./nodes.ts";

export class Acknowledgements {
  private readonly plan: Plan;
  /** The reply of `undefined`. */
  private readonly nothing: Reply;
  /** The one wait of each write, so that it is the same in histories that are merged. */
  private readonly writes = new Map<ServiceCall, { readonly wait: Wait; readonly isDeferred: boolean } | undefined>();
  /** For each node, a number for its steps apart from the replies to its writes. */
  private readonly gists = new Map<HistoryNode, number>();
  private readonly numbers = new Map<string, number>();
  private readonly byGist = new Map<string, HistoryNode>();

  constructor(plan: Plan, nothing: Reply) {
    this.plan = plan;
    this.nothing = nothing;
  }

  /** Nothing for any call but a write. */
  waitOf(call: ServiceCall): Wait | undefined {
    if (!this.writes.has(call)) {
      const kind = this.plan.services[call.service].kindOfWrite?.(call.method, call.args.copy() as unknown[]);
      this.writes.set(call, kind && { wait: { kind: "call", call, at: undefined }, isDeferred: kind.isDeferred });
    }
    return this.writes.get(call)?.wait;
  }

  /** Two histories are one if they differ only in where their writes' replies came, and wait for the same things. */
  twinOf(node: HistoryNode): HistoryNode | undefined {
    const gist = this.gistOf(node);
    const waits = node.waits.toSorted((a, b) => (waitKeyOf(a) < waitKeyOf(b) ? -1 : 1));
    const key = `${gist} ${node.length} ${standingOf({ ...node, waits })}`;
    const twin = this.byGist.get(key);
    if (twin) return twin;
    this.byGist.set(key, node);
    this.gists.set(node, gist);
    return undefined;
  }

  /** The step that a search is sure to need next. A deferred write's reply comes only once nothing else is in flight. */
  foreseen(parent: HistoryNode): Cause | undefined {
    const calls = parent.waits.filter((wait) => wait.kind === "call");
    const next = calls.find(({ call }) => !this.writes.get(call)?.isDeferred) ?? calls.at(0);
    if (!next || parent.uncaught || parent.length >= this.plan.maxSteps) return undefined;
    const isVoid = this.plan.services[next.call.service].isVoid?.(next.call.method);
    return isVoid
      ? { parent, position: parent.waits.indexOf(next), answer: this.nothing, isFailure: false }
      : undefined;
  }

  private gistOf({ cause, clock }: HistoryNode): number {
    if (!cause.parent) return this.numberOf(`${causeKeyOf(cause)} at ${clock}`);
    const { parent, position, answer } = cause;
    const [before, wait] = [this.gists.get(parent) as number, parent.waits[position]];
    if (wait.kind === "call" && this.writes.get(wait.call)) return before;
    return this.numberOf(`${before} ${waitKeyOf(wait)} ${typeof answer === "number" ? answer : answer.id} ${clock}`);
  }

  private numberOf(key: string): number {
    if (!this.numbers.has(key)) this.numbers.set(key, this.numbers.size);
    return this.numbers.get(key) as number;
  }
}
