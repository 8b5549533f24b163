import { RmcError } from "../../base/errors.ts";
import { SpotCheckError } from "../../model/model-error.ts";
import type { StopReason } from "../../results/reports.ts";
import { addCounts, addFirstDepths, noResults, type LevelResults } from "./levels.ts";
import { Batch } from "../expand/expander.ts";
import type { Limits } from "../options.ts";
import { brokenGoals, type Checklist } from "../checklist.ts";
import type { VisitedSet } from "../visited/visited-set.ts";
import { CONTROL } from "../visited/arrays.ts";
import type { SearchThread } from "./thread.ts";
import type { Range, RoundResult, VisitJob, Work } from "./jobs.ts";

export interface SearchContext {
  readonly plan: Checklist;
  readonly limits: Limits;
  readonly store: VisitedSet;
  /** The calling thread's visitor. */
  readonly visitor: SearchThread;
  readonly threads: number;
  /** Bytes of the budget that the machine holds, outside the store. */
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

const LARGEST_CHUNK = 1024;
/** Memory is watched between chunks, so they are short where each state may take much of the heap. */
const HEAP_CHUNK = 16;

/**
 * Breadth-first search, one whole level at a time, which is what makes traces shortest. A search that is cut short
 * reports whole levels only, so what it reports does not depend on how threads raced through the last one.
 */
export class BreadthFirstSearch {
  ledger: LevelResults;
  private readonly setting: SearchContext;

  constructor(setting: SearchContext) {
    this.setting = setting;
    this.ledger = noResults(setting.plan.predicates.length);
  }

  /** The depth of the level being expanded. */
  get depth(): number {
    return this.ledger.levels.length - 2;
  }

  *run(): Work<SearchEnd> {
    const { plan, limits, store } = this.setting;
    if (this.depth < 0) yield* this.seed();
    const { levels, fired, sightings } = this.ledger;
    const bails = (): boolean => limits.bail && brokenGoals(plan, sightings).length > 0;
    for (;;) {
      const found = store.count;
      const atDepthLimit = this.depth >= limits.depth;
      store.beginLevel(found);
      let pass = yield* this.pass("expand", atDepthLimit ? found : Math.max(found, limits.states));
      if (pass.stop === "max-states" || (pass.failure && (limits.bail || atDepthLimit))) {
        // The search ends at this level. Its states still count, even if their successors are many or invalid.
        pass = yield* this.pass("look", Number.POSITIVE_INFINITY);
        const reason = bails() ? "bail" : atDepthLimit ? "max-depth" : undefined;
        if (reason && pass.failure?.in === "action") pass.failure = undefined;
        pass.stop ??= reason ?? "max-states";
      } else if (!pass.stop && !pass.failure && store.count > found) {
        if (bails()) pass.stop = "bail";
        else {
          addCounts(fired, pass.fired);
          levels.push(store.count);
          this.ledger.edges = store.edgeCount;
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

  private *seed(): Work<void> {
    const { store, visitor } = this.setting;
    const batch = new Batch(visitor.machine.width);
    visitor.machine.initial(batch);
    if (!(yield* store.makeRoom(batch.count)) || !visitor.inserter.insert(store.views, batch)) {
      throw new RmcError("out-of-memory", "The memory limit leaves no room for even the initial states. Raise it.");
    }
    this.ledger.levels.push(store.count);
  }

  /** Visits the last level, in as many rounds as it takes. Between rounds the store can grow, or the search stop. */
  private *pass(kind: VisitJob["kind"], stateLimit: number): Work<Pass> {
    const { store, threads, visitor, mustStop } = this.setting;
    const { control } = store.views;
    const { depth } = this;
    const { levels } = this.ledger;
    const end = levels[depth + 1];
    const chunk = Math.min(
      visitor.machine.retained ? HEAP_CHUNK : LARGEST_CHUNK,
      Math.ceil((end - levels[depth]) / (16 * threads)),
    );
    const pass: Pass = { fired: [] };
    let cursor = levels[depth];
    let redo: Range[] = [];
    while (cursor < end || redo.length > 0) {
      pass.stop = mustStop();
      if (pass.stop) return { ...pass, isPartial: true };
      control[CONTROL.cursor] = cursor;
      control[CONTROL.halt] = 0;
      const tallies = yield { kind, views: store.views, end, chunk, stateLimit, redo };
      cursor = control[CONTROL.cursor];
      redo = [];
      let needs = 0;
      for (const tally of tallies) {
        if (tally.alarm) throw new SpotCheckError(tally.alarm.code, tally.alarm.message).at(tally.alarm.scene);
        addFirstDepths(this.ledger, tally, depth);
        addCounts(pass.fired, tally.fired);
        if (pass.failure?.in !== "predicate") pass.failure = tally.failure ?? pass.failure;
        redo.push(...tally.left);
        needs = Math.max(needs, tally.needs);
      }
      if (pass.failure && (kind === "expand" || pass.failure.in === "predicate")) return pass;
      if (store.count > stateLimit) return { ...pass, stop: "max-states" };
      const retained = this.setting.retained();
      const fits = needs > 0 ? yield* store.makeRoom(needs * tallies.length, retained) : retained <= store.spare;
      if (!fits) return { ...pass, stop: "max-memory", isPartial: true };
    }
    return pass;
  }
}
