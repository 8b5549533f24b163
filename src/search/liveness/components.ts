import type { Work } from "../bfs/jobs.ts";
import type { PackedGraph } from "./graph.ts";

/** The mark of a state that is left out, or whose component is known. Other marks are 0, or a place on the stack. */
const DONE = 2 ** 31 - 1;
const STEPS_PER_PAUSE = 2 ** 18;

/**
 * Finds the largest sets of two or more states within which a run can go round forever and be fair.
 *
 * It is Tarjan's algorithm with explicit stacks. A strongly connected component meets a duty if the duty
 * is taken inside it; or, for weak fairness, disabled somewhere in it; or, for strong fairness, enabled nowhere. When
 * only strong fairness fails, a smaller cycle may avoid the states that enable the duty, so those states are
 * dropped and the rest is searched again.
 */
export class FairComponents {
  /** For each state, the number of its fair component, from 1, or 0 if it has none. */
  readonly componentOf: Int32Array;
  count = 0;
  private readonly graph: PackedGraph;
  private readonly marks: Int32Array;
  private readonly stack: Int32Array;
  private stackSize = 0;
  /** For each state on the depth-first path: its place on the stack, its next edge, and the lowest place it reaches. */
  private readonly frames: Int32Array;
  private frameWords = 0;
  private readonly retries: Int32Array[] = [];
  /** For each duty, while one component is judged. */
  private readonly enabledIn: Int32Array;
  private readonly lastEnabledAt: Int32Array;
  private readonly taken: Uint8Array;

  constructor(graph: PackedGraph) {
    this.graph = graph;
    this.componentOf = new Int32Array(graph.size);
    this.marks = new Int32Array(graph.size);
    this.stack = new Int32Array(graph.size + 1);
    this.frames = new Int32Array(3 * graph.size);
    this.enabledIn = new Int32Array(graph.isStrong.length);
    this.lastEnabledAt = new Int32Array(graph.isStrong.length);
    this.taken = new Uint8Array(graph.isStrong.length);
  }

  /** Searches among the states where the predicate `avoid` is false, or among all if it is -1. */
  *search(avoid: number): Work<void> {
    const { graph, marks } = this;
    if (avoid >= 0) for (let state = 0; state < graph.size; state++) if (graph.holds(state, avoid)) marks[state] = DONE;
    let roots = 0;
    for (let state = marks.indexOf(0); state >= 0; state = marks.indexOf(0, state + 1)) {
      this.enter(state);
      while (!this.advance()) yield;
      for (let retry = this.retries.pop(); retry; retry = this.retries.pop()) {
        for (const member of retry) marks[member] = 0;
        for (const member of retry) {
          if (marks[member] === 0) this.enter(member);
          while (!this.advance()) yield;
        }
      }
      if (++roots % STEPS_PER_PAUSE === 0) yield;
    }
  }

  private enter(state: number): void {
    const { frames, frameWords } = this;
    const place = ++this.stackSize;
    this.stack[place] = state;
    this.marks[state] = place;
    frames[frameWords] = place;
    frames[frameWords + 1] = this.graph.firstEdge(state);
    frames[frameWords + 2] = place;
    this.frameWords += 3;
  }

  /** Goes on with the depth-first search for a while, and says whether it has finished. */
  private advance(): boolean {
    const { graph, marks, frames, stack } = this;
    for (let steps = 0; steps < STEPS_PER_PAUSE; steps++) {
      if (this.frameWords === 0) return true;
      const frame = this.frameWords - 3;
      const place = frames[frame];
      const end = graph.endEdge(stack[place]);
      let edge = frames[frame + 1];
      let low = frames[frame + 2];
      for (; edge < end; edge++) {
        const mark = marks[graph.target(edge)];
        if (mark === 0) break;
        if (mark < low) low = mark;
      }
      if (edge < end) {
        frames[frame + 1] = edge + 1;
        frames[frame + 2] = low;
        this.enter(graph.target(edge));
        continue;
      }
      this.frameWords = frame;
      if (low === place) this.close(place);
      else if (low < frames[frame - 1]) frames[frame - 1] = low;
    }
    return false;
  }

  /** Takes the component that starts at `place` off the stack. */
  private close(place: number): void {
    const { stack, marks, stackSize } = this;
    if (place < stackSize) this.judge(stack.subarray(place, stackSize + 1));
    for (let i = place; i <= stackSize; i++) marks[stack[i]] = DONE;
    this.stackSize = place - 1;
  }

  private judge(members: Int32Array): void {
    const { graph, enabledIn, taken } = this;
    const duties = this.survey(members);
    const starved = duties.filter((duty) => taken[duty] === 0);
    const strong = new Set(starved.filter((duty) => graph.isStrong[duty]));
    const hopeless = starved.some((duty) => enabledIn[duty] === members.length);
    for (const duty of duties) {
      enabledIn[duty] = 0;
      taken[duty] = 0;
    }
    if (hopeless) return;
    if (strong.size > 0) {
      this.retries.push(members.filter((state) => !graph.enables(state, (duty) => strong.has(duty))));
      return;
    }
    this.count++;
    for (const state of members) this.componentOf[state] = this.count;
  }

  /** Gives the duties that are enabled in a component, and notes where they are enabled and taken. */
  private survey(members: Int32Array): number[] {
    const { graph, marks, enabledIn, lastEnabledAt, taken } = this;
    const duties: number[] = [];
    for (let i = 0; i < members.length; i++) {
      const state = members[i];
      for (let edge = graph.firstEdge(state), end = graph.endEdge(state); edge < end; edge++) {
        const target = graph.target(edge);
        for (const duty of graph.dutiesOf(edge, state)) {
          if (taken[duty] === 1) continue;
          if (enabledIn[duty] === 0) duties.push(duty);
          if (enabledIn[duty] === 0 || lastEnabledAt[duty] !== state) enabledIn[duty]++;
          lastEnabledAt[duty] = state;
          // Whatever else this component can reach is done already.
          if (target !== state && marks[target] !== DONE) taken[duty] = 1;
        }
      }
    }
    return duties;
  }
}
