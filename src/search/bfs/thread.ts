import { watchChance } from "../../model/purity/chance.ts";
import { SpotCheckError, ModelError } from "../../model/model-error.ts";
import { BATCH_STATES, type Expansion, LONGEST_RUN } from "../expand/expansion.ts";
import type { Expander } from "../expand/expander.ts";
import { RoundRecorder } from "./recorder.ts";
import type { Checklist } from "../checklist.ts";
import { Inserter } from "../visited/inserter.ts";
import { moveShard, shardsOf, shardWords } from "../visited/table.ts";
import { CONTROL, type GraphArrays, type VisitedArrays, withOneShape } from "../visited/arrays.ts";
import type { Job, RehashJob, RoundResult, VisitJob } from "./jobs.ts";

/** After this many milliseconds on one chunk, a thread looks at the limits before it goes on with the rest. */
const LONGEST_CHUNK = 50;
/** Memory is looked at between rounds, so one lasts only this many milliseconds where states fill the heap. */
const HEAP_ROUND = 3;

/** One thread's part in a search. */
export class SearchThread {
  readonly machine: Expander;
  readonly inserter: Inserter;
  private readonly observer: RoundRecorder;
  /** How many states it takes at once. It keeps them few while they are slow, so that other threads get the rest. */
  private stride = 1;
  private scratch = new Int32Array(0);

  constructor(machine: Expander, exact: boolean, plan: Checklist) {
    this.machine = machine;
    this.inserter = new Inserter(machine.width, exact);
    this.observer = new RoundRecorder(machine, plan);
  }

  /** Works on a job until none of it is left. At `deadline`, by `performance.now()`, it halts every thread's round. */
  run(job: Job, deadline = Number.POSITIVE_INFINITY): RoundResult {
    const tally = this.observer.emptyTally();
    if (job.kind === "rehash") {
      this.rehash(job);
      return tally;
    }
    const stop = watchChance();
    try {
      this.visit(job, tally, this.machine.retained ? Math.min(deadline, performance.now() + HEAP_ROUND) : deadline);
    } catch (error) {
      if (!(error instanceof SpotCheckError)) throw error;
      tally.alarm = { code: error.code, message: error.message, scene: error.scene };
      Atomics.store(job.views.control, CONTROL.halt, 1);
    } finally {
      stop();
    }
    return tally;
  }

  private rehash({ control, from, to }: RehashJob): void {
    if (this.scratch.length < shardWords(from)) this.scratch = new Int32Array(shardWords(from));
    for (;;) {
      const shard = Atomics.add(control, CONTROL.cursor, 1);
      if (shard >= shardsOf(from)) return;
      moveShard(from, to, shard, this.scratch);
    }
  }

  private visit(job: VisitJob, tally: RoundResult, deadline: number): void {
    if (job.lessons) this.machine.adoptLessons?.(job.lessons);
    const views = withOneShape(job.views);
    const { control } = views;
    const redo = [...job.redo];
    let now = performance.now();
    while (Atomics.load(control, CONTROL.halt) === 0) {
      const chunk = Math.min(job.chunk, this.stride);
      const range = redo.pop();
      const from = range ? range[0] : Atomics.add(control, CONTROL.cursor, chunk);
      if (from >= job.end) break;
      const to = range ? range[1] : Math.min(from + chunk, job.end);
      const began = now;
      const reached = this[job.kind](views, from, to, tally, began + LONGEST_CHUNK);
      now = performance.now();
      this.stride = now - began > LONGEST_RUN ? Math.ceil((reached - from + 1) / 2) : 2 * Math.max(chunk, to - from);
      if (reached < to) redo.push([reached, to]);
      const isStuck = tally.needs > 0 || tally.failure?.in === (job.kind === "look" ? "predicate" : "action");
      if (isStuck || control[CONTROL.count] > job.stateLimit || now > deadline) Atomics.store(control, CONTROL.halt, 1);
    }
    tally.left.push(...redo);
  }

  /** Gives the index of the first state that it did not finish. */
  private expand(views: VisitedArrays, from: number, to: number, tally: RoundResult, deadline: number): number {
    const { words, base } = views.current;
    let first = from;
    for (let isLate = false; first < to && !isLate; ) {
      const at = (first - base) * views.width;
      let expansion: Expansion;
      try {
        expansion = this.machine.expandRun(words, at, Math.min(to - first, BATCH_STATES));
      } catch (error) {
        tally.failure = failureIn("action", error);
        break;
      }
      this.observer.noteStates(tally, expansion, words, at);
      if (!this.store(views, first, expansion)) {
        tally.needs = Math.max(1, expansion.count);
        break;
      }
      this.observer.noteSteps(tally, expansion, words, at);
      first += expansion.parents;
      isLate = expansion.calledAt > deadline;
    }
    return first;
  }

  private store(views: VisitedArrays, first: number, expansion: Expansion): boolean {
    const { graph } = views;
    if (graph === undefined) return this.inserter.insert(views, expansion);
    const firstEdge = Atomics.add(views.control, CONTROL.edges, expansion.count);
    if (firstEdge + expansion.count > views.edgeRoom || !this.inserter.insert(views, expansion)) return false;
    this.link(graph, first, firstEdge, expansion);
    return true;
  }

  private link({ nodes, nodeWords, edges }: GraphArrays, first: number, firstEdge: number, expansion: Expansion): void {
    const { count, bindings, parents, marks, markWords } = expansion;
    const { indices } = this.inserter;
    for (let parent = 0, before = 0; parent < parents; parent++) {
      const node = (first + parent) * nodeWords;
      const mark = parent * markWords;
      nodes[node] = firstEdge + before;
      nodes[node + 1] = marks[mark] - before;
      for (let word = 2; word < nodeWords; word++) nodes[node + word] = marks[mark + word - 1];
      before = marks[mark];
    }
    for (let position = 0, at = 2 * firstEdge; position < count; position++, at += 2) {
      edges[at] = indices[position];
      edges[at + 1] = bindings[position];
    }
  }

  /** Like `expand`, but it stores nothing, and goes on past an action that fails. */
  private look({ current, width }: VisitedArrays, from: number, to: number, tally: RoundResult, deadline: number): number {
    const { machine, observer } = this;
    const { words } = current;
    let index = from;
    for (let isLate = false; index < to && !isLate; index++) {
      const at = (index - current.base) * width;
      try {
        const expansion = machine.expandRun(words, at, 1);
        observer.noteStates(tally, expansion, words, at);
        observer.noteSteps(tally, expansion, words, at);
        isLate = expansion.calledAt > deadline;
      } catch (error) {
        tally.failure = failureIn("action", error);
        try {
          machine.test(words, at);
        } catch (inPredicate) {
          tally.failure = failureIn("predicate", inPredicate);
          break;
        }
        observer.noteTruth(tally);
        isLate = performance.now() > deadline;
      }
    }
    return index;
  }
}

/** A model's error is only noted here. It is raised again, with a trace, from the first state that causes it. */
function failureIn(part: "action" | "predicate", error: unknown): RoundResult["failure"] {
  if (error instanceof ModelError && !(error instanceof SpotCheckError))
    return { in: part, code: error.code, message: error.message };
  throw error;
}
