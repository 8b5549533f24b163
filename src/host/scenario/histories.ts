// A process is a function of the replies that it has had. So its histories form a tree, and real code runs only to add
// a node: by going on with a life that stands at the parent, or else by bringing a new one there.
import { ModelError } from "../../model/model-error.ts";
import type { Wait } from "../../model/scenario/code.ts";
import { collectSooner } from "../memory.ts";
import { Acknowledgements } from "./acknowledgements.ts";
import { Outdated } from "./application/program.ts";
import type { CallTable } from "./calls.ts";
import type { Data, StoredDatum } from "./data.ts";
import { divergenceOf } from "./divergence.ts";
import { Life, type LifeStart, type LiveEnding, type LiveWait, type Setting } from "./life.ts";
import { type Cause, causeKeyOf, type HistoryNode, standingOf } from "./nodes.ts";
import { Paths } from "./paths.ts";
import { placeOf } from "./sites.ts";

/** Lives that may go on later. Each holds all of its code's memory. */
const MOST_LIVE = 400;
const MOST_LIVE_LOADED = 24;

export class Histories {
  /** In the order that they were found. */
  readonly nodes: HistoryNode[] = [];
  readonly paths = new Paths();
  runs = 0;
  clockReader: string | undefined;
  private readonly setting: Setting;
  private readonly data: Data;
  private readonly roots = new Map<string, HistoryNode | ModelError>();
  private readonly calls: CallTable;
  private readonly acknowledgements: Acknowledgements | undefined;
  /** The oldest comes first. */
  private readonly live = new Map<HistoryNode, Life>();

  constructor(setting: Setting, data: Data, calls: CallTable) {
    this.setting = setting;
    this.calls = calls;
    this.data = data;
    this.acknowledgements =
      setting.plan.adapter && new Acknowledgements(setting.plan, data.replyOf(false, [undefined]));
  }

  /** A step that did not read the clock is the same at any time. */
  find(cause: Cause, clock: number): HistoryNode | ModelError | undefined {
    const siblings = cause.parent ? cause.parent.children : this.roots;
    const key = causeKeyOf(cause);
    return siblings?.get(key) ?? siblings?.get(`${key} at ${clock}`);
  }

  /**
   * Runs a step. Afterwards `find` gives its node, or the error that it ended in. Replaying a life costs far more than
   * going on with one, so a search also goes on through any replies that are known beforehand, or are likely.
   */
  async grow(cause: Cause, clock: number): Promise<void> {
    const node = await this.growOne(cause, clock);
    this.discardAllBut(this.live.values());
    if (node === undefined || this.setting.isFollowing) return;
    const known = this.acknowledgements?.foreseen(node);
    const next = known ? { cause: known, clock } : this.paths.foreseen(node);
    if (next) await this.grow(next.cause, next.clock);
  }

  /** No other life may be under way. */
  discardAllBut(kept: Iterable<Life> = []): void {
    const { releases } = this.setting;
    if (releases.size === 0) return;
    const lives = new Set(kept);
    for (const [node, life] of this.live) if (releases.has(life) && !lives.has(life)) this.live.delete(node);
    for (const [life, all] of releases) {
      if (lives.has(life)) continue;
      releases.delete(life);
      for (const release of all) release();
    }
  }

  /** Gives the node, if it is a new one. */
  private async growOne(cause: Cause, clock: number): Promise<HistoryNode | undefined> {
    if (cause.parent) cause.parent.children ??= new Map();
    const siblings = cause.parent?.children ?? this.roots;
    try {
      const life = await this.lifeBefore(cause, true);
      life.sandbox.keepsSites = true;
      await take(life, cause, clock);
      await this.sortIds(life, cause, clock);
      const node = this.nodeOf(life, cause, clock);
      if (life.sandbox.hasUserReadClock) this.clockReader ??= life.who;
      const twin = this.acknowledgements?.twinOf(node);
      siblings.set(node.readsClock ? `${causeKeyOf(cause)} at ${clock}` : causeKeyOf(cause), twin ?? node);
      if (twin) return undefined;
      this.nodes.push(node);
      if (life.hasLoaded) this.paths.note(node, this.setting.plan.processes[node.start.process].name);
      if (node.waits.length > 0) this.keep(node, life);
      return node;
    } catch (error) {
      if (error instanceof Outdated) return this.growOne(cause, clock);
      if (!(error instanceof ModelError)) throw error;
      siblings.set(`${causeKeyOf(cause)} at ${clock}`, error);
      return undefined;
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
      if (standingOf(again) !== standingOf(step)) throw divergenceOf(life.who, step, again);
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
    if (life.hasLoaded) collectSooner();
    this.live.set(node, life);
    if (this.live.size > (life.hasLoaded ? MOST_LIVE_LOADED : MOST_LIVE))
      this.live.delete(this.live.keys().next().value as HistoryNode);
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
      wait.record ??= this.recordOf(life, wait, cause.parent?.waits[cause.position].at);
      return wait.record;
    });
    const { plan } = this.setting;
    const isAction = (wait: Wait): boolean =>
      wait.kind === "call" && !plan.services[wait.call.service].reads?.includes(wait.call.method);
    const [answered, heard] = [cause.parent?.waits[cause.position], parent?.heard ?? []];
    const hasTakenEffect = parent?.hasTakenEffect || (answered !== undefined && isAction(answered));
    const isClaim = (wait?: Wait): boolean => wait?.kind === "call" && wait.call.name === plan.adapter?.claimsBy;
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
      hasActed: parent?.hasActed || waits.some(isAction),
      hasTakenEffect,
      isClaiming: !hasTakenEffect && !waits.some(isClaim) && (parent?.isClaiming || isClaim(answered)),
      heard:
        answered?.kind === "call" && !heard.includes(answered.call.service) ? [...heard, answered.call.service] : heard,
      hangUps: parent?.hangUps ?? this.calls.hangUpsOf(life.id),
      children: undefined,
    };
  }

  /** What a library does by itself, such as a retry, has the line of the wait that went before. */
  private recordOf(life: Life, wait: LiveWait, before: string | undefined): Wait {
    const at = wait.site && (placeOf(wait.site) ?? (life.sandbox.tracesCauses ? before : undefined));
    if (wait.kind === "until" || wait.kind === "work") return { kind: wait.kind, at };
    if (wait.kind === "choice") return { kind: "choice", options: wait.options, at };
    if (wait.kind === "timer") return { kind: "timer", due: wait.timer.due, length: wait.timer.length, at };
    const call = this.calls.madeTo(wait.service, wait.method, this.data.of(life.aliases.outward(wait.args)));
    return this.acknowledgements?.waitOf(call) ?? { kind: "call", call, at };
  }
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
