import type { Predicate, ScenarioSummary } from "../../model/definition.ts";
import { ModelError } from "../../model/model-error.ts";
import { NotReady } from "../../model/not-ready.ts";
import type { Taken } from "../../model/scenario/machine.ts";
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
  readonly cuts = new Set<string>();
  private readonly predicates: readonly Predicate[];
  private readonly expansion: Expansion;
  /** The states that were last prepared, their steps, and which of them is expected next. */
  private readonly prepared: Batch;
  private preparedSteps: Taken[][] = [];
  private next = 0;

  constructor(stepper: ScenarioStepper, predicates: readonly Predicate[]) {
    this.width = stepper.width;
    this.stepper = stepper;
    this.predicates = predicates;
    this.truth = new Int32Array(wordsFor(predicates.length));
    this.expansion = new Expansion(this.width, this.truth.length, 0);
    this.prepared = new Batch(this.width);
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
      [this.prepared.count, this.preparedSteps, this.next] = [0, [], 0];
      for (const end = performance.now() + SLICE; done < most && (done === 0 || performance.now() < end); ) {
        try {
          const from = at + done * this.width;
          const steps = machine.steps(words, from, this.cuts);
          this.test(words, from);
          const to = this.prepared.add(done);
          for (let word = 0; word < this.width; word++) this.prepared.words[to + word] = words[from + word];
          this.preparedSteps[done++] = steps;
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
    const {
      width,
      stepper: { machine },
    } = this;
    this.test(words, at);
    const { prepared, next } = this;
    const isNext = next < prepared.count && isSameState(prepared.words, next * width, words, at, width);
    for (const taken of isNext ? this.preparedSteps[this.next++] : machine.steps(words, at, this.cuts)) {
      const to = batch.add(machine.bind(taken.move));
      for (let word = 0; word < width; word++) batch.words[to + word] = words[at + word];
      machine.apply(taken, batch.words, to);
    }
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
}
