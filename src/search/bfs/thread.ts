import type { Definition } from "../../model/definition.ts";
import { Meter } from "../../model/meter.ts";
import { ModelError, SpotCheckError } from "../../model/model-error.ts";
import { watchChance } from "../../model/purity/chance.ts";
import type { TextRegistry } from "../../model/schema/registry.ts";
import { type Checklist, checklistFor } from "../checklist.ts";
import type { Batch } from "../expand/batch.ts";
import type { Expander, Shareable } from "../expand/expander.ts";
import { BATCH_STATES, type Expansion, LONGEST_RUN } from "../expand/expansion.ts";
import type { SearchConfig } from "../options.ts";
import { CONTROL, type GraphArrays, type VisitedArrays, withOneShape } from "../visited/arrays.ts";
import { Inserter } from "../visited/inserter.ts";
import { rehash } from "../visited/rehash.ts";
import { expanderFor } from "./choose.ts";
import { EdgeLabels } from "./edge-labels.ts";
import { isRehash, type Job, type RoundResult, type VisitJob } from "./jobs.ts";
import { RoundRecorder } from "./recorder.ts";
import { SearchSpace } from "./space.ts";
import { SymmetryCheck } from "./symmetry-check.ts";

/** After this many milliseconds on one chunk, a thread looks at the limits before it goes on with the rest. */
const LONGEST_CHUNK = 50;
/** Memory is looked at between rounds, so one lasts only this many milliseconds where states fill the heap. */
const HEAP_ROUND = 3;
/** It also ends when the expanders have kept this many more bytes. */
const RETAINED_ROUND = 2 ** 20;

/** The calling thread is told of the store and its budget, and a worker of what is `shared`. */
interface ThreadPlace {
  readonly arrays?: () => VisitedArrays;
  readonly budget?: number;
  readonly isShared?: boolean;
  readonly shared?: readonly Int32Array[];
}

/** One thread's part in a search. */
export class SearchThread {
  readonly checklist: Checklist;
  readonly expander: Expander;
  readonly space: SearchSpace;
  readonly inserter = new Inserter();
  readonly labels: EdgeLabels;
  readonly symmetryCheck: SymmetryCheck | undefined;
  private readonly meter: Meter | undefined;
  private readonly recorder: RoundRecorder;
  /** How many states it takes at once. It keeps them few while they are slow, so that other threads get the rest. */
  private stride = 1;
  /** Those of its latest job. */
  private latest: VisitedArrays | undefined;

  /** Every thread builds its own, in the same way. A worker's joins what the calling thread has `shared`. */
  constructor(definition: Definition, config: SearchConfig, place: ThreadPlace) {
    const { budget = 0, isShared = true, shared = [], arrays = () => this.latest as VisitedArrays } = place;
    const indexOf = (words: Int32Array, at: number): number => this.inserter.indexOf(arrays(), words, at);
    const store = { budget, isShared, indexOf, links: () => arrays().links as Int32Array };
    this.meter = config.isTimed ? new Meter() : undefined;
    this.checklist = checklistFor(definition, config);
    this.expander = expanderFor(definition.dynamics, this.checklist.predicates, config, store);
    this.recorder = new RoundRecorder(this.expander, this.checklist);
    this.labels = new EdgeLabels(this.expander.stepper, definition.dynamics.shape);
    for (const [at, words] of shared.entries()) this.shareables[at].join(words);
    this.space = new SearchSpace(this.expander, this.checklist);
    const renamings = this.space.forms?.renamings;
    this.symmetryCheck = renamings && new SymmetryCheck(this.space, this.checklist, renamings);
  }

  /** Whatever gives numbers in packed states and edges their meaning, if a model has any such. */
  get registries(): readonly TextRegistry[] {
    const { packing, registries = [] } = this.expander;
    const isNeeded = packing && (packing.slots.places.length > 0 || packing.rules.hasTemplates);
    return isNeeded ? [packing.slots.registry, this.labels.registry] : registries;
  }

  get shareables(): Shareable[] {
    const { records } = this.expander;
    return records ? [...this.registries, records] : [...this.registries];
  }

  /** The index under which a real state is stored, or -1. Only for when no thread is inserting. */
  indexOf(arrays: VisitedArrays, words: Int32Array, at: number): number {
    return this.space.indexOf(this.inserter, arrays, words, at);
  }

  /** Works on a job until none of it is left. At `deadline`, by `performance.now()`, it halts every thread's round. */
  run(job: Job, deadline = Number.POSITIVE_INFINITY): RoundResult {
    const { meter, space } = this;
    const round = this.recorder.emptyResult();
    if (isRehash(job)) {
      return { ...round, left: rehash(this.inserter, job) };
    }
    const since = meter?.now() ?? 0;
    if (meter) for (const each of space.caches) each.meterWith?.(meter);
    this.watchedVisit(job, round, deadline);
    if (meter === undefined) return round;
    for (const each of space.caches) each.meterWith?.(undefined);
    meter.did("expanding", since);
    return { ...round, tallies: meter.drain() };
  }

  private watchedVisit(job: VisitJob, round: RoundResult, deadline: number): void {
    const stop = watchChance();
    try {
      this.visit(job, round, this.expander.fillsHeap ? Math.min(deadline, performance.now() + HEAP_ROUND) : deadline);
    } catch (error) {
      if (!(error instanceof SpotCheckError)) throw error;
      round.spotCheck = { code: error.code, message: error.message, step: error.step };
      Atomics.store(job.arrays.control, CONTROL.halt, 1);
    } finally {
      stop();
    }
  }

  private visit(job: VisitJob, round: RoundResult, deadline: number): void {
    if (job.snapshot) this.space.adoptCache(job.snapshot);
    const arrays = withOneShape(job.arrays);
    const { control } = arrays;
    const redo = [...job.redo];
    const retained = (): number => this.expander.retained?.() ?? 0;
    const mostRetained = retained() + RETAINED_ROUND;
    this.latest = arrays;
    let now = performance.now();
    while (Atomics.load(control, CONTROL.halt) === 0) {
      const chunk = Math.min(job.chunk, this.stride);
      const range = redo.pop();
      const from = range ? range[0] : Atomics.add(control, CONTROL.cursor, chunk);
      if (from >= job.end) break;
      const to = range ? range[1] : Math.min(from + chunk, job.end);
      const began = now;
      const reached = this[job.kind](arrays, from, to, round, began + LONGEST_CHUNK);
      now = performance.now();
      this.stride = now - began > LONGEST_RUN ? Math.ceil((reached - from + 1) / 2) : 2 * Math.max(chunk, to - from);
      if (reached < to) redo.push([reached, to]);
      const isStuck = round.needs > 0 || round.failure?.in === (job.kind === "look" ? "predicate" : "action");
      const isFull = control[CONTROL.count] > job.stateLimit || retained() >= mostRetained;
      if (isStuck || isFull || now > deadline) Atomics.store(control, CONTROL.halt, 1);
    }
    round.left.push(...redo);
  }

  /** Gives the index of the first state that it did not finish. */
  private expand(arrays: VisitedArrays, from: number, to: number, round: RoundResult, deadline: number): number {
    const { words, base } = this.inserter.read(arrays, from, to);
    let first = from;
    for (let isLate = false; first < to && !isLate; ) {
      const at = (first - base) * arrays.width;
      let expansion: Expansion;
      try {
        expansion = this.space.expandRun(words, at, Math.min(to - first, BATCH_STATES));
      } catch (error) {
        round.failure = failureIn("action", error);
        break;
      }
      this.noteStates(round, expansion, words, at);
      const kept = this.space.keptOf(expansion, words, at);
      const since = this.meter?.now() ?? 0;
      const isKept = this.keep(arrays, first, expansion, kept);
      if (isKept) this.expander.noteStored?.(kept === expansion ? this.inserter.indices : undefined);
      this.meter?.did("storing", since);
      if (!isKept) {
        round.needs = Math.max(1, expansion.count);
        break;
      }
      this.recorder.noteSteps(round, expansion, words, at);
      first += expansion.parents;
      isLate = expansion.calledAt > deadline;
      this.symmetryCheck?.sample(words, at, expansion.parents);
    }
    return first;
  }

  private noteStates(round: RoundResult, expansion: Expansion, words: Int32Array, at: number): void {
    const { steps } = this.space;
    this.recorder.noteStates(round, expansion, words, at);
    if (steps) this.recorder.noteBrokenSteps(round, steps.broken);
  }

  private keep(arrays: VisitedArrays, first: number, expansion: Expansion, kept: Batch): boolean {
    const { graph } = arrays;
    if (graph === undefined) return this.inserter.insert(arrays, kept);
    const firstEdge = Atomics.add(arrays.control, CONTROL.edges, expansion.count);
    if (firstEdge + expansion.count > arrays.edgeRoom || !this.inserter.insert(arrays, kept)) return false;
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
    if (!this.expander.packing?.rules.hasTemplates && this.checklist.constraints.length === 0) return;
    for (let position = 0, at = 2 * firstEdge + 1; position < count; position++, at += 2) {
      const label = this.labels.numberOf(bindings[position]);
      edges[at] = this.space.isOutside[position] === 1 ? ~label : label;
    }
  }

  /** Like `expand`, but it stores nothing, and goes on past an action that fails. */
  private look(arrays: VisitedArrays, from: number, to: number, round: RoundResult, deadline: number): number {
    const { expander, recorder } = this;
    const { words, base } = this.inserter.read(arrays, from, to);
    let index = from;
    for (let isLate = false; index < to && !isLate; index++) {
      const at = (index - base) * arrays.width;
      try {
        const expansion = this.space.expandRun(words, at, 1);
        this.noteStates(round, expansion, words, at);
        recorder.noteSteps(round, expansion, words, at);
        isLate = expansion.calledAt > deadline;
      } catch (error) {
        round.failure = failureIn("action", error);
        try {
          expander.test(words, at);
        } catch (inPredicate) {
          round.failure = failureIn("predicate", inPredicate);
          break;
        }
        recorder.noteTruth(round);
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
