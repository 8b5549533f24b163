import { RmcError } from "../../base/errors.ts";
import { addTallies, type Chore, noTallies } from "../../model/meter.ts";
import { SpotCheckError } from "../../model/model-error.ts";
import type { StopReason } from "../../results/reports.ts";
import type { Checklist } from "../checklist.ts";
import { Batch } from "../expand/batch.ts";
import type { SearchConfig } from "../options.ts";
import { CONTROL, type IndexRange } from "../visited/arrays.ts";
import type { VisitedSet } from "../visited/visited-set.ts";
import { awaited, onceReady, type RoundResult, type VisitJob, type Work } from "./jobs.ts";
import { addCounts, addFirstDepths, brokenGoals, type LevelResults, noResults } from "./levels.ts";
import { badStartOf } from "./starts.ts";
import type { SearchThread } from "./thread.ts";

export interface SearchContext {
  readonly checklist: Checklist;
  readonly config: SearchConfig;
  readonly visited: VisitedSet;
  /** The calling thread's part. */
  readonly thread: SearchThread;
  readonly threads: number;
  /** Bytes of the budget that the expander holds, outside the store. */
  readonly retained: () => number;
  /** Asked between rounds whether the search must stop now. */
  readonly mustStop: () => StopReason | undefined;
}

/** How a pass over one level ended. With neither `stop` nor `failure`, it visited every state. */
interface Pass {
  readonly fired: number[];
  stop?: StopReason;
  /** It was stopped by time, memory or a signal, so some states of the level may be unchecked. */
  isPartial?: boolean;
  failure?: RoundResult["failure"];
}

/** How the search ended. With neither `stop` nor `failure`, it was complete. */
export interface SearchEnd extends Readonly<Pass> {
  readonly states: number;
  readonly depth: number;
}

const LARGEST_CHUNK = { states: 1024, words: 2 ** 16 };
const MOST_PREPARED = 4096;
/** Memory is watched between chunks, so they are short where each state may take much of the heap. */
const HEAP_CHUNK = 16;

/**
 * Breadth-first search, one whole level at a time, which is what makes traces shortest. A search that is cut short
 * reports whole levels only, so what it reports does not depend on how threads raced through the last one.
 */
export class BreadthFirstSearch {
  results: LevelResults;
  readonly tallies = noTallies();
  private readonly context: SearchContext;

  constructor(context: SearchContext) {
    this.context = context;
    this.results = noResults(context.checklist);
  }

  /** The depth of the level being expanded. */
  get depth(): number {
    return this.results.levels.length - 2;
  }

  *run(): Work<SearchEnd> {
    const { checklist, config, visited } = this.context;
    if (this.depth < 0) yield* this.seed();
    const { levels, fired, firstDepths } = this.results;
    const bails = (): boolean => config.bail && brokenGoals(checklist, firstDepths).length > 0;
    for (;;) {
      const found = visited.count;
      const atDepthLimit = this.depth >= config.maxDepth;
      visited.beginLevel(found);
      let pass = yield* this.pass("expand", atDepthLimit ? found : Math.max(found, config.maxStates));
      if (pass.stop === "max-states" || (pass.failure && (config.bail || atDepthLimit))) {
        // The search ends at this level. Its states still count, even if their successors are many or invalid.
        pass = yield* this.pass("look", Number.POSITIVE_INFINITY);
        const reason = bails() ? "bail" : atDepthLimit ? "max-depth" : undefined;
        if (reason && pass.failure?.in === "action") pass.failure = undefined;
        pass.stop ??= reason ?? "max-states";
      } else if (!pass.stop && !pass.failure && visited.count > found) {
        if (bails()) pass.stop = "bail";
        else {
          addCounts(fired, pass.fired);
          levels.push(visited.count);
          this.results.edges = visited.edgeCount;
          continue;
        }
      }
      if (pass.isPartial && !pass.failure) {
        return { fired, stop: pass.stop, states: levels[this.depth], depth: Math.max(0, this.depth - 1) };
      }
      addCounts(pass.fired, fired);
      return { ...pass, states: found, depth: this.depth };
    }
  }

  private noteTime(chore: Chore, began: number): void {
    this.tallies.chores.set(chore, (this.tallies.chores.get(chore) ?? 0) + performance.now() - began);
  }

  private *seed(): Work<void> {
    const { visited, thread, checklist } = this.context;
    const initial = new Batch(thread.expander.width);
    yield* onceReady(() => thread.space.initial(initial));
    const batch = thread.space.keptOfInitial(initial);
    if (batch.count === 0) throw new RmcError("no-initial-state", "Every initial state is outside the constraint.");
    for (const goal of checklist.goals) {
      if (badStartOf(thread.expander.stepper, goal)) this.results.firstDepths.startFalse[goal.stepBit] = 0;
    }
    if (!(yield* visited.makeRoom(batch.count)) || !thread.inserter.insert(visited.arrays, batch)) {
      throw new RmcError("out-of-memory", "The memory limit leaves no room for even the initial states. Raise it.");
    }
    thread.expander.noteStored?.();
    this.results.levels.push(visited.count);
  }

  /** Visits the last level, in as many rounds as it takes. Between rounds the store can grow, or the search stop. */
  private *pass(kind: VisitJob["kind"], stateLimit: number): Work<Pass> {
    const { visited, threads, thread, mustStop } = this.context;
    const { control } = visited.arrays;
    const { depth } = this;
    const { levels } = this.results;
    const end = levels[depth + 1];
    const chunk = Math.min(
      thread.expander.fillsHeap ? HEAP_CHUNK : LARGEST_CHUNK.states,
      Math.ceil(LARGEST_CHUNK.words / thread.expander.width),
      Math.ceil((end - levels[depth]) / (16 * threads)),
    );
    const pass: Pass = { fired: [] };
    let cursor = levels[depth];
    let ready = thread.expander.prepare ? cursor : end;
    let redo: IndexRange[] = [];
    while (cursor < end || redo.length > 0) {
      pass.stop = mustStop();
      if (pass.stop) return { ...pass, isPartial: true };
      if (thread.expander.prepare && cursor === ready && redo.length === 0) {
        const most = Math.min(end - cursor, MOST_PREPARED);
        const { words, base } = thread.inserter.read(visited.arrays, cursor, cursor + most);
        const began = performance.now();
        ready += yield* awaited(thread.expander.prepare(words, (cursor - base) * thread.expander.width, most));
        this.noteTime("scenario", began);
      }
      control[CONTROL.cursor] = cursor;
      control[CONTROL.halt] = 0;
      const rounds = yield { kind, arrays: visited.arrays, end: ready, chunk, stateLimit, redo };
      cursor = Math.min(control[CONTROL.cursor], ready);
      redo = [];
      let needs = 0;
      for (const round of rounds) {
        if (round.tallies) addTallies(this.tallies, round.tallies);
        if (round.spotCheck)
          throw new SpotCheckError(round.spotCheck.code, round.spotCheck.message).at(round.spotCheck.step);
        addFirstDepths(this.results, round, depth);
        addCounts(pass.fired, round.fired);
        if (pass.failure?.in !== "predicate") pass.failure = round.failure ?? pass.failure;
        redo.push(...round.left);
        needs = Math.max(needs, round.needs);
      }
      if (pass.failure && (kind === "expand" || pass.failure.in === "predicate")) return pass;
      if (visited.count > stateLimit) return { ...pass, stop: "max-states" };
      const retained = this.context.retained();
      const began = performance.now();
      const fits = needs > 0 ? yield* visited.makeRoom(needs * rounds.length, retained) : retained <= visited.spare;
      if (needs > 0) this.noteTime("growing", began);
      if (!fits) return { ...pass, stop: "max-memory", isPartial: true };
    }
    return pass;
  }
}
