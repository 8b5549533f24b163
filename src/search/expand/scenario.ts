import type { Predicate, ScenarioSummary } from "../../model/definition.ts";
import { ModelError } from "../../model/model-error.ts";
import { NotReady } from "../../model/not-ready.ts";
import type { ScenarioStepper } from "../../model/scenario/stepper.ts";
import { Batch, isSameState } from "./batch.ts";
import { setBit, wordsFor } from "./bits.ts";
import type { Expander } from "./expander.ts";
import { Expansion } from "./expansion.ts";

/** Milliseconds of real code between looks at the limits. */
const SLICE = 50;

/** Runs a scenario. Its states are already words, and `prepare` runs the async code that expanding them will need. */
export class ScenarioExpander implements Expander {
  readonly width: number;
  readonly stepper: ScenarioStepper;
  readonly truth: Int32Array;
  readonly fillsHeap = true;
  readonly cuts = new Set<string>();
  private readonly predicates: readonly Predicate[];
  private readonly expansion: Expansion;
  /** The states that were last prepared, each with the end of its successors where a batch would have its binding. */
  private readonly prepared: Batch;
  private readonly successors: Batch;
  /** Which of them is expected next. */
  private next = 0;

  constructor(stepper: ScenarioStepper, predicates: readonly Predicate[]) {
    this.width = stepper.width;
    this.stepper = stepper;
    this.predicates = predicates;
    this.truth = new Int32Array(wordsFor(predicates.length));
    this.expansion = new Expansion(this.width, this.truth.length, 0);
    this.prepared = new Batch(this.width);
    this.successors = new Batch(this.width);
    stepper.cuts = this.cuts;
  }

  initial(batch: Batch): void {
    const words = this.stepper.initialWords();
    const to = batch.add(-1);
    batch.words.set(words, to);
  }

  prepare(words: Int32Array, at: number, most: number): Promise<number> {
    const { machine } = this.stepper;
    return machine.code.sandboxed(async () => {
      let done = 0;
      [this.prepared.count, this.successors.count, this.next] = [0, 0, 0];
      for (const end = performance.now() + SLICE; done < most && (done === 0 || performance.now() < end); ) {
        try {
          const from = at + done * this.width;
          this.successors.count = done === 0 ? 0 : this.prepared.bindings[done - 1];
          this.addSuccessors(words, from, this.successors);
          this.test(words, from);
          this.copy(words, from, this.prepared, this.successors.count);
          done++;
        } catch (error) {
          if (error instanceof NotReady) await error.work();
          // Expanding the state will meet the error again, and give it a trace.
          else if (error instanceof ModelError && error.code !== "mutation") return done + 1;
          else throw error;
        }
      }
      return done;
    });
  }

  test(words: Int32Array, at: number): void {
    const { predicates, stepper, truth } = this;
    for (let bit = 0; bit < predicates.length; bit++)
      setBit(truth, bit, stepper.machine.holds(predicates[bit], words, at));
  }

  expand(words: Int32Array, at: number, batch: Batch): void {
    const { width, prepared, successors, next } = this;
    this.test(words, at);
    if (next < prepared.count && isSameState(prepared.words, next * width, words, at, width)) {
      const end = prepared.bindings[this.next++];
      for (let each = next === 0 ? 0 : prepared.bindings[next - 1]; each < end; each++) {
        this.copy(successors.words, each * width, batch, successors.bindings[each]);
      }
    } else this.addSuccessors(words, at, batch);
  }

  expandRun(words: Int32Array, at: number, most: number): Expansion {
    return this.expansion.fill(this, words, at, most);
  }

  /** The stepper's `audit` does this, since it has to wait. */
  recheck(): void {}

  retained(measuredHeap = 0): number {
    return measuredHeap;
  }

  get runs(): number {
    return this.stepper.runs;
  }

  survey(isComplete: boolean): { scenario: ScenarioSummary; hollows: string[] } {
    return this.stepper.survey(isComplete);
  }

  private addSuccessors(words: Int32Array, at: number, batch: Batch): void {
    const { machine } = this.stepper;
    for (const taken of machine.steps(words, at, this.cuts)) {
      const to = this.copy(words, at, batch, machine.bind(taken.move));
      machine.apply(taken, batch.words, to);
    }
  }

  /** Adds a state to a batch, and gives its offset there. */
  private copy(words: Int32Array, at: number, batch: Batch, binding: number): number {
    const to = batch.add(binding);
    for (let word = 0; word < this.width; word++) batch.words[to + word] = words[at + word];
    return to;
  }
}
