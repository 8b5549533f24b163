import { ModelError } from "../model/model-error.ts";
import { BATCH_STATES, type Expansion } from "./machine/expansion.ts";
import type { Machine } from "./machine/machine.ts";
import { Inserter } from "./store/inserter.ts";
import { moveShard, shardsOf, shardWords } from "./store/table.ts";
import { CONTROL, type GraphViews, type StoreViews, withOneShape } from "./store/views.ts";
import type { Job, RehashJob, Tally, VisitJob } from "./work.ts";

/** One thread's part in a search. */
export class Visitor {
  readonly machine: Machine;
  readonly inserter: Inserter;
  private readonly truthWords: number;
  private scratch = new Int32Array(0);

  constructor(machine: Machine, exact: boolean, truthWords: number) {
    this.machine = machine;
    this.inserter = new Inserter(machine.width, exact);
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
    if (job.lessons) this.machine.adoptLessons?.(job.lessons);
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
    const { words, base } = views.current;
    for (let first = from; first < to; ) {
      let expansion: Expansion;
      try {
        expansion = this.machine.expandRun(words, (first - base) * views.width, Math.min(to - first, BATCH_STATES));
      } catch (error) {
        tally.failure = { in: "action", message: modelMessage(error) };
        return false;
      }
      this.noteAll(tally, expansion);
      if (!this.store(views, first, expansion)) {
        tally.left.push([first, to]);
        tally.needs = expansion.count;
        return false;
      }
      this.countFired(tally, expansion);
      first += expansion.parents;
    }
    return true;
  }

  private store(views: StoreViews, first: number, expansion: Expansion): boolean {
    const { graph } = views;
    if (graph === undefined) return this.inserter.insert(views, expansion);
    const firstEdge = Atomics.add(views.control, CONTROL.edges, expansion.count);
    if (firstEdge + expansion.count > views.edgeRoom || !this.inserter.insert(views, expansion)) return false;
    this.link(graph, first, firstEdge, expansion);
    return true;
  }

  private link({ nodes, nodeWords, edges }: GraphViews, first: number, firstEdge: number, expansion: Expansion): void {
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
  private look({ current, width }: StoreViews, from: number, to: number, tally: Tally): boolean {
    const { machine } = this;
    for (let index = from; index < to; index++) {
      const at = (index - current.base) * width;
      try {
        const expansion = machine.expandRun(current.words, at, 1);
        this.noteAll(tally, expansion);
        this.countFired(tally, expansion);
      } catch (error) {
        tally.failure = { in: "action", message: modelMessage(error) };
        try {
          machine.test(current.words, at);
        } catch (inPredicate) {
          tally.failure = { in: "predicate", message: modelMessage(inPredicate) };
          return false;
        }
        for (let word = 0; word < this.truthWords; word++) {
          tally.everTrue[word] |= machine.truth[word];
          tally.everFalse[word] |= ~machine.truth[word];
        }
      }
    }
    return true;
  }

  private noteAll(tally: Tally, { parents, marks, markWords }: Expansion): void {
    for (let word = 0; word < this.truthWords; word++) {
      let everTrue = 0;
      let everFalse = 0;
      let stuckFalse = 0;
      for (let mark = 0, before = 0; mark < parents * markWords; mark += markWords) {
        const truth = marks[mark + 1 + word];
        everTrue |= truth;
        everFalse |= ~truth;
        stuckFalse |= marks[mark] === before ? ~truth : 0;
        before = marks[mark];
      }
      tally.everTrue[word] |= everTrue;
      tally.everFalse[word] |= everFalse;
      tally.stuckFalse[word] |= stuckFalse;
    }
  }

  private countFired({ fired }: Tally, { count, bindings }: Expansion): void {
    while (fired.length < this.machine.stepper.bindings.length) fired.push(0);
    for (let position = 0; position < count; position++) fired[bindings[position]]++;
  }
}

/** A model's error is only noted here. It is raised again, with a trace, from the first state that causes it. */
function modelMessage(error: unknown): string {
  if (error instanceof ModelError) return error.message;
  throw error;
}
