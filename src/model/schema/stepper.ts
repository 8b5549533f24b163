import { labelOf } from "../../base/show.ts";
import type { Predicate, Stepper, Transition } from "../definition.ts";
import { thrownBy } from "../model-error.ts";
import { readings, watchChance } from "../purity/chance.ts";
import { Calls, type Rule, type SchemaSource, SharedCopy } from "./calls.ts";
import { SpotChecks } from "./checks/spot-checks.ts";
import type { Codec } from "./codec.ts";

type Take = (rule: Rule, successor: Int32Array) => void;

/** The stepper of a model with a schema. */
export class SchemaStepper implements Stepper {
  readonly calls: Calls;
  readonly checks: SpotChecks;
  readonly codec: Codec;
  readonly bindings: readonly Rule[];
  private readonly starts: readonly unknown[];
  private readonly reading: SharedCopy;
  private readonly next: Int32Array;

  constructor(dynamics: SchemaSource) {
    this.starts = dynamics.initial;
    this.calls = new Calls(dynamics);
    this.checks = new SpotChecks(this.calls, dynamics.initial);
    this.codec = this.calls.codec;
    this.bindings = this.calls.rules;
    this.reading = new SharedCopy(this.calls);
    this.next = new Int32Array(this.codec.width);
  }

  initial(): unknown[] {
    return this.starts.map((state) => this.codec.unpack(this.calls.packed(state), 0));
  }

  successors(state: unknown): Transition[] {
    const words = this.calls.packed(state);
    const transitions: Transition[] = [];
    const stop = watchChance();
    try {
      this.visit([], words, 0, ({ index, action, args }, next) => {
        transitions.push({ binding: index, action, args, state: this.codec.unpack(next, 0) });
      });
    } finally {
      stop();
    }
    return transitions;
  }

  test(predicate: Predicate, state: unknown): boolean {
    const stop = watchChance();
    try {
      return this.visit([predicate], this.calls.packed(state), 0)[0];
    } finally {
      stop();
    }
  }

  /**
   * Evaluates predicates on the state at `words[at]`. Given `take`, it goes on to call that with each enabled rule and
   * its successor. The caller watches chance.
   */
  visit(predicates: readonly Predicate[], words: Int32Array, at: number, take?: Take): boolean[] {
    const { reading, checks, next } = this;
    const rules = take ? this.bindings : [];
    const before = readings.total;
    reading.open(words, at);
    const truth = predicates.map((predicate) => reading.holds(predicate));
    const enabled = rules.filter((rule) => reading.holds(rule));
    reading.close();
    const isDue = checks.earn(predicates.length + rules.length);
    const known = isDue ? [...truth.map(String), ...rules.map(() => "false")] : undefined;
    for (const rule of enabled) {
      this.calls.apply(rule, words, at, next, 0);
      if (known) known[predicates.length + rule.index] = next.join();
      take?.(rule, next);
    }
    if (known || (readings.total !== before && checks.noteChance())) {
      checks.examine([...predicates, ...rules], words, at, known);
    }
    for (const rule of enabled) checks.noteFiring(rule, words, at);
    return truth;
  }

  key(state: unknown): string {
    return this.calls.packed(state).join();
  }

  say(before: unknown, { binding, args, state }: Transition): string | undefined {
    const rule = this.bindings[binding];
    try {
      return rule.source.say && String(rule.source.say(structuredClone(before), args, structuredClone(state)));
    } catch (thrown) {
      throw thrownBy(`\`say\` of the action "${labelOf(rule)}"`, thrown, rule.source.site);
    }
  }
}
