import { ModelError } from "../model/model-error.ts";
import { Batch, type Machine } from "./machine/machine.ts";
import { Inserter } from "./store/inserter.ts";
import { moveShard, shardsOf, shardWords } from "./store/table.ts";
import { CONTROL, type GraphViews, type StoreViews, withOneShape } from "./store/views.ts";
import type { Job, RehashJob, Tally, VisitJob } from "./work.ts";

/** Enough successors for their cache misses to overlap, and few enough to stay in the cache. */
const BATCH_STATES = 256;

/** One thread's part in a search. */
export class Visitor {
  readonly machine: Machine;
  readonly inserter: Inserter;
  private readonly batch: Batch;
  private readonly truthWords: number;
  private scratch = new Int32Array(0);

  constructor(machine: Machine, exact: boolean, truthWords: number) {
    this.machine = machine;
    this.inserter = new Inserter(machine.width, exact);
    this.batch = new Batch(machine.width);
    this.batch.reserve(BATCH_STATES + machine.stepper.bindings.length);
    this.truthWords = truthWords;
  }

  /** Works on a job until none of it is left. At `deadline`, by `performance.now()`, it halts every thread's round. */
  run(job: Job, deadline = Number.POSITIVE_INFINITY): Tally {
    const zeros = (): number[] => new Array(this.truthWords).fill(0);
    const tally: Tally = {
      fired: new Array(this.machine.stepper.bindings.length).fill(0),
      everTrue: zeros(),
      everFalse: zeros(),
      stuckFalse: zeros(),
      failure: undefined,
      left: [],
      needs: 0,
    };
    if (job.kind === "rehash") this.rehash(job);
    else this.visit(job, tally, deadline);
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

  private visit(job: VisitJob, tally: Tally, deadline: number): void {
    const views = withOneShape(job.views);
    const { control } = views;
    const redo = [...job.redo];
    while (Atomics.load(control, CONTROL.halt) === 0) {
      const range = redo.pop();
      const from = range ? range[0] : Atomics.add(control, CONTROL.cursor, job.chunk);
      if (from >= job.end) break;
      const to = range ? range[1] : Math.min(from + job.chunk, job.end);
      const going = job.kind === "look" ? this.look(views, from, to, tally) : this.expand(views, from, to, tally);
      if (!going || control[CONTROL.count] > job.stateLimit || performance.now() > deadline) {
        Atomics.store(control, CONTROL.halt, 1);
      }
    }
    tally.left.push(...redo);
  }

  private expand(views: StoreViews, from: number, to: number, tally: Tally): boolean {
    for (let first = from; first < to; ) {
      let end: number;
      try {
        end = this.fill(views, first, to, tally);
      } catch (error) {
        tally.failure = { in: "action", message: modelMessage(error) };
        return false;
      }
      if (!this.flush(views, first, end)) {
        tally.left.push([first, to]);
        tally.needs = this.batch.count;
        return false;
      }
      this.countFired(tally);
      first = end;
    }
    return true;
  }

  /** Expands states from `first` on into an empty batch until it is full, and gives the first state not expanded. */
  private fill(views: StoreViews, first: number, to: number, tally: Tally): number {
    const { machine, batch } = this;
    const { graph, width } = views;
    const { words, base } = views.current;
    const { truth } = machine;
    batch.count = 0;
    let index = first;
    for (; index < to && batch.count < BATCH_STATES; index++) {
      const before = batch.count;
      machine.expand(words, (index - base) * width, batch);
      this.note(tally, batch.count === before);
      if (graph === undefined) continue;
      const { nodes, nodeWords } = graph;
      nodes[index * nodeWords] = before;
      nodes[index * nodeWords + 1] = batch.count - before;
      for (let word = 2; word < nodeWords; word++) nodes[index * nodeWords + word] = truth[word - 2];
    }
    return index;
  }

  private flush(views: StoreViews, first: number, end: number): boolean {
    const { batch } = this;
    const { graph } = views;
    if (graph === undefined) return this.inserter.insert(views, batch);
    const firstEdge = Atomics.add(views.control, CONTROL.edges, batch.count);
    if (firstEdge + batch.count > views.edgeRoom || !this.inserter.insert(views, batch)) return false;
    this.link(graph, first, end, firstEdge);
    return true;
  }

  private link({ nodes, nodeWords, edges }: GraphViews, first: number, end: number, firstEdge: number): void {
    const { count, bindings } = this.batch;
    const { indices } = this.inserter;
    for (let index = first; index < end; index++) nodes[index * nodeWords] += firstEdge;
    for (let position = 0, at = 2 * firstEdge; position < count; position++, at += 2) {
      edges[at] = indices[position];
      edges[at + 1] = bindings[position];
    }
  }

  /** Like `expand`, but it stores nothing, and goes on past an action that fails. */
  private look({ current, width }: StoreViews, from: number, to: number, tally: Tally): boolean {
    const { machine, batch } = this;
    for (let index = from; index < to; index++) {
      const at = (index - current.base) * width;
      batch.count = 0;
      try {
        machine.expand(current.words, at, batch);
        this.note(tally, batch.count === 0);
        this.countFired(tally);
      } catch (error) {
        tally.failure = { in: "action", message: modelMessage(error) };
        try {
          machine.test(current.words, at);
        } catch (inPredicate) {
          tally.failure = { in: "predicate", message: modelMessage(inPredicate) };
          return false;
        }
        this.note(tally, false);
      }
    }
    return true;
  }

  private note({ everTrue, everFalse, stuckFalse }: Tally, stuck: boolean): void {
    const { truth } = this.machine;
    for (let word = 0; word < this.truthWords; word++) {
      everTrue[word] |= truth[word];
      everFalse[word] |= ~truth[word];
      stuckFalse[word] |= ~truth[word] & (stuck ? -1 : 0);
    }
  }

  private countFired({ fired }: Tally): void {
    const { count, bindings } = this.batch;
    while (fired.length < this.machine.stepper.bindings.length) fired.push(0);
    for (let position = 0; position < count; position++) fired[bindings[position]]++;
  }
}

/** A model's error is only noted here. It is raised again, with a trace, from the first state that causes it. */
function modelMessage(error: unknown): string {
  if (error instanceof ModelError) return error.message;
  throw error;
}
