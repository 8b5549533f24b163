// A process is a function of the replies that it has had. So its histories form a tree, and real code runs only to add
// a node: by going on with a life that stands at the parent, or else by bringing a new one there.
import { ModelError } from "../../model/model-error.ts";
import type { LifeHistory, Reply, ServiceCall, Wait } from "../../model/scenario/code.ts";
import { brief, spanOf } from "../../model/scenario/story.ts";
import { type Data, plainOf, type StoredDatum } from "./data.ts";
import { placeOf } from "./hazards.ts";
import { Life, type LifeStart, type LiveEnding, type LiveWait, type Setting } from "./life.ts";

/** What leads to a node: a life's start, or an answer to one of its parent's waits. */
export type Cause =
  | { readonly start: LifeStart; readonly parent?: undefined }
  | {
      readonly parent: HistoryNode;
      readonly position: number;
      readonly answer: Reply | number;
      readonly isFailure: boolean;
    };

export interface HistoryNode extends LifeHistory {
  readonly cause: Cause;
  readonly start: LifeStart;
  readonly clock: number;
  /** What was found after it, by `keyOf`. */
  children: Map<string, HistoryNode | ModelError> | undefined;
}

/** Lives that may go on later. Each holds all of its code's memory. */
const MOST_LIVE = 400;

export class Histories {
  /** In the order that they were found. */
  readonly nodes: HistoryNode[] = [];
  runs = 0;
  clockReader: string | undefined;
  private readonly setting: Setting;
  private readonly data: Data;
  private readonly roots = new Map<string, HistoryNode | ModelError>();
  private readonly calls = new Map<string, ServiceCall>();
  /** The oldest comes first. */
  private readonly live = new Map<HistoryNode, Life>();

  constructor(setting: Setting, data: Data) {
    this.setting = setting;
    this.data = data;
  }

  /** A step that did not read the clock is the same at any time. */
  find(cause: Cause, clock: number): HistoryNode | ModelError | undefined {
    const siblings = cause.parent ? cause.parent.children : this.roots;
    const key = keyOf(cause);
    return siblings?.get(key) ?? siblings?.get(`${key} at ${clock}`);
  }

  /** Runs the step. Afterwards `find` gives its node, or the error that it ended in. */
  async grow(cause: Cause, clock: number): Promise<void> {
    if (cause.parent) cause.parent.children ??= new Map();
    const siblings = cause.parent?.children ?? this.roots;
    try {
      const life = await this.lifeBefore(cause, true);
      life.sandbox.keepsSites = true;
      await take(life, cause, clock);
      await this.sortIds(life, cause, clock);
      const node = this.nodeOf(life, cause, clock);
      if (node.readsClock) this.clockReader ??= life.who;
      this.nodes.push(node);
      siblings.set(node.readsClock ? `${keyOf(cause)} at ${clock}` : keyOf(cause), node);
      if (node.waits.length > 0) this.keep(node, life);
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      siblings.set(`${keyOf(cause)} at ${clock}`, error);
    }
  }

  /** The function that a history's `until` was given, if a life stands there. */
  conditionOf(node: HistoryNode, wait: Wait): ((state: unknown) => unknown) | undefined {
    const live = this.live.get(node)?.waits[node.waits.indexOf(wait)];
    return live?.kind === "until" ? live.condition : undefined;
  }

  async revive(node: HistoryNode): Promise<void> {
    this.keep(node, await this.lifeAt(node));
  }

  /** Runs a history again from its start, pausing after each step. It throws if any comes out differently. */
  async *replay(node: HistoryNode): AsyncGenerator<Life> {
    const path: HistoryNode[] = [];
    for (let at: HistoryNode | undefined = node; at; at = at.cause.parent) path.push(at);
    const life = this.newLife(node.start);
    for (const step of path.reverse()) {
      await take(life, step.cause, step.clock);
      const again = this.nodeOf(life, step.cause, step.clock);
      if (signatureOf(again) !== signatureOf(step)) throw this.unrepeatable(life, step, again);
      for (const [at, wait] of life.waits.entries()) wait.record = step.waits[at];
      yield life;
    }
  }

  async lifeAt(node: HistoryNode): Promise<Life> {
    let last: Life | undefined;
    for await (const life of this.replay(node)) last = life;
    return last as Life;
  }

  private async lifeBefore(cause: Cause, mayReuse: boolean): Promise<Life> {
    if (!cause.parent) return this.newLife(cause.start);
    const { parent } = cause;
    // Going on could change the variables that an `until` reads, and a search will ask it again.
    const isNeeded = !this.setting.isFollowing && parent.waits.some(({ kind }) => kind === "until");
    const life = mayReuse && !isNeeded ? this.live.get(parent) : undefined;
    if (life === undefined) return this.lifeAt(parent);
    this.live.delete(parent);
    return life;
  }

  private newLife(start: LifeStart): Life {
    this.runs++;
    return new Life(this.setting, start);
  }

  private keep(node: HistoryNode, life: Life): void {
    this.live.set(node, life);
    if (this.live.size > MOST_LIVE) this.live.delete(this.live.keys().next().value as HistoryNode);
  }

  /** Where a step sends an id that is new, only a second run shows whether that is a constant. */
  private async sortIds(life: Life, cause: Cause, clock: number): Promise<void> {
    const doubtful = new Set(doubtfulIdsOf(life));
    if (doubtful.size === 0) return;
    const twin = await this.lifeBefore(cause, false);
    await take(twin, cause, clock);
    for (const id of doubtfulIdsOf(twin)) if (doubtful.has(id)) this.setting.steadyIds.add(id);
  }

  private nodeOf(life: Life, cause: Cause, clock: number): HistoryNode {
    const { parent } = cause;
    const replyOf = ({ threw, value, wantsRetry, site }: LiveEnding) => {
      return { ...this.data.replyOf(threw, life.aliases.outward(value)), wantsRetry, at: placeOf(site) };
    };
    const waits = life.waits.map((wait) => {
      wait.record ??= this.recordOf(life, wait);
      return wait.record;
    });
    const ending = parent?.ending ?? (life.ending && replyOf(life.ending));
    return {
      id: this.nodes.length,
      length: parent ? parent.length + 1 : 0,
      waits,
      ending,
      uncaught: life.uncaught && replyOf(life.uncaught),
      readsClock: life.sandbox.hasReadClock,
      isUnique: life.sandbox.draws > 0 || life.hasSetTimer || !life.aliases.isEmpty,
      sawFailure: cause.parent ? cause.isFailure || cause.parent.sawFailure : false,
      cause,
      start: cause.parent ? cause.parent.start : cause.start,
      clock,
      children: undefined,
    };
  }

  private recordOf(life: Life, wait: LiveWait): Wait {
    const at = wait.site && placeOf(wait.site);
    if (wait.kind === "until") return { kind: "until", at };
    if (wait.kind === "choice") return { kind: "choice", options: wait.options, at };
    if (wait.kind === "timer") return { kind: "timer", due: wait.timer.due, length: wait.timer.length, at };
    const { service, method } = wait;
    const args = this.data.of(life.aliases.outward(wait.args));
    const name = `${this.setting.plan.services[service].name}.${method}`;
    const key = `${args.id} ${name}`;
    if (!this.calls.has(key)) this.calls.set(key, { id: this.calls.size, service, method, name, args });
    return { kind: "call", call: this.calls.get(key) as ServiceCall, at };
  }

  private unrepeatable(life: Life, first: HistoryNode, again: HistoryNode): ModelError {
    const { cause } = first;
    const before = cause.parent?.waits[cause.position];
    const when = before ? `After ${describeWait(before)}` : "At its start";
    const news = ({ waits }: HistoryNode, others: HistoryNode): Wait[] =>
      waits.filter((wait) => !others.waits.some((other) => signatureOfWait(other) === signatureOfWait(wait)));
    const deed = (node: HistoryNode, other: HistoryNode): string => {
      const outcome = node.uncaught ?? node.ending;
      const waited = news(node, other).map(describeWait).join(" and ");
      if (waited) return `came to ${waited}`;
      return outcome
        ? `${outcome.threw ? "threw" : "returned"} ${brief(plainOf(outcome.value.copy()))}`
        : "did nothing new";
    };
    const at = news(first, again)[0]?.at ?? before?.at;
    const advice =
      "It depends on something besides its replies: memory that processes share, such as a module-level cache or " +
      "counter, or a source of chance that a library took before rmc could replace it. Put shared state in a " +
      "service, make the rest inside `run`, and draw ids with crypto.randomUUID().";
    const problem = `${life.who} did not repeat itself. ${when}, it ${deed(first, again)} in one run, and ${deed(again, first)} in another.`;
    return new ModelError("nondeterministic", `${problem}\n${advice}${at ? `\n    at ${at}` : ""}`);
  }
}

function keyOf(cause: Cause): string {
  if (!cause.parent) return Object.values(cause.start).join();
  const { position, answer, isFailure } = cause;
  return `${position} ${typeof answer === "number" ? answer : answer.id}${isFailure ? "!" : ""}`;
}

function take(life: Life, cause: Cause, clock: number): Promise<void> {
  if (!cause.parent) return life.begin(clock);
  const { position, answer } = cause;
  const given =
    typeof answer === "number" ? answer : { threw: answer.threw, value: (answer.value as StoredDatum).flat() };
  return life.resume(position, given, clock);
}

function doubtfulIdsOf({ waits, ending, uncaught, aliases }: Life): string[] {
  const sent = waits.flatMap((wait) => (wait.kind === "call" && !wait.record ? [wait.args] : []));
  return [...sent, ending?.value ?? [], uncaught?.value ?? []].flatMap((flat) => aliases.doubtfulIn(flat));
}

function signatureOf({ waits, ending, uncaught }: HistoryNode): string {
  return `${waits.map(signatureOfWait)} ${ending?.id} ${ending?.wantsRetry} ${uncaught?.id}`;
}

function signatureOfWait(wait: Wait): string {
  if (wait.kind === "call") return String(wait.call.id);
  return wait.kind === "choice"
    ? `choice of ${wait.options.length}`
    : wait.kind === "timer"
      ? `at ${wait.due}`
      : "until";
}

export function describeCall({ name, args }: ServiceCall): string {
  return `${name}(${(plainOf(args.copy()) as unknown[]).map(brief).join(", ")})`;
}

function describeWait(wait: Wait): string {
  if (wait.kind === "call") return describeCall(wait.call);
  return wait.kind === "timer" ? `a timer of ${spanOf(wait.length)}` : wait.kind === "choice" ? "`choose`" : "`until`";
}
