import { labelOf } from "../../base/show.ts";
import { copyOf } from "../../base/values.ts";
import type { Action, Amendments, Args, Predicate, Stepper, StepSeen, Transition } from "../definition.ts";
import { thrownBy } from "../model-error.ts";
import { watchChance } from "../purity/chance.ts";
import type { Shape } from "../shape.ts";
import { strictCopy } from "../strict-reads.ts";
import { Calls } from "./calls.ts";
import { type Codec, codecFor, stepCodecFor } from "./codec.ts";
import { stepShapeOf } from "./layout.ts";
import { PlainRuns } from "./plain-runs.ts";
import { type Rule, Rules } from "./rules.ts";
import { FIRST_ROOM, isOutOfRoom, Slots } from "./slots.ts";

/** A model with a schema, as the user declared it. */
export interface SchemaSource extends Amendments {
  readonly shape: Shape;
  readonly initial: readonly unknown[];
  readonly actions: readonly Action[];
}

/** The stepper of a model with a schema. */
export class SchemaStepper implements Stepper {
  readonly bindings: readonly Rule[];
  readonly declared: number;
  readonly slots: Slots;
  runs: PlainRuns;
  private readonly source: SchemaSource;
  private readonly rules: Rules;
  private readonly mayWiden: boolean;
  private runsOfSteps: PlainRuns | undefined;
  private readonly packedPredicates = new Map<Predicate, Predicate>();

  /** Without a fixed `room` for the members of collections, it makes more as it needs it. */
  constructor(source: SchemaSource, room?: number) {
    this.source = source;
    this.rules = new Rules(source.actions, source.groups);
    this.bindings = this.rules.all;
    this.declared = this.rules.declared.length;
    this.slots = new Slots(source.shape, room ?? FIRST_ROOM);
    this.mayWiden = room === undefined;
    this.runs = this.newRuns();
  }

  get codec(): Codec {
    return this.runs.calls.codec;
  }

  /** Runs predicates of steps, where a packed step is the state. */
  get stepRuns(): PlainRuns {
    if (this.runsOfSteps) return this.runsOfSteps;
    const { shape } = this.source;
    const calls = new Calls(stepShapeOf(shape), stepCodecFor(shape, this.slots), new Rules([], []), this.slots);
    this.runsOfSteps = new PlainRuns(calls, []);
    this.runsOfSteps.checks.sharing.noteHalves(calls.codec.root);
    return this.runsOfSteps;
  }

  /** A predicate of steps, as `stepRuns` takes it. It reads the binding only if the user's function does. */
  onPackedStep(predicate: Predicate): Predicate {
    const { bindings } = this;
    const names = [...new Set(this.source.actions.flatMap(({ argumentNames }) => argumentNames))];
    const strictArgs: Args[] = [];
    const test = (packed: unknown): unknown => {
      const { before, after } = packed as StepSeen;
      const rule = (): Rule => bindings[(packed as { binding: number }).binding];
      const step = {
        get action() {
          return rule().action;
        },
        get args() {
          const { index, args } = rule();
          strictArgs[index] ??= strictCopy(args, "argument", names);
          return strictArgs[index];
        },
      };
      return predicate.test({ before, after, step });
    };
    if (!this.packedPredicates.has(predicate)) this.packedPredicates.set(predicate, { ...predicate, test });
    return this.packedPredicates.get(predicate) as Predicate;
  }

  initial(): unknown[] {
    return this.carefully(() => this.source.initial.map((state) => this.copyOf(state)));
  }

  isOutside(state: unknown): boolean {
    return this.source.constraints.some((constraint) => !this.test(constraint, state));
  }

  successors(state: unknown): Transition[] {
    return this.eachStep(state, ({ index, action, args }, next) => {
      return { binding: index, action, args, state: this.codec.unpack(next, 0) };
    });
  }

  successorKeys(state: unknown): string[] {
    return this.eachStep(state, (_, next) => this.keyOf(next));
  }

  test(predicate: Predicate, state: unknown): boolean {
    return this.carefully(() => this.runs.visit([predicate], this.runs.calls.packed(state), 0)[0]);
  }

  testStep(predicate: Predicate, before: unknown, { binding, state: after }: Transition): boolean {
    return this.carefully(() => {
      const { stepRuns } = this;
      return stepRuns.visit([this.onPackedStep(predicate)], stepRuns.calls.packed({ before, after, binding }), 0)[0];
    });
  }

  key(state: unknown): string {
    return this.withRoom(() => this.keyOf(this.runs.calls.packed(state)));
  }

  say(before: unknown, { binding, args, state }: Transition): string | undefined {
    const rule = this.bindings[binding];
    try {
      return rule.source.say && String(rule.source.say(copyOf(before), args, copyOf(state)));
    } catch (thrown) {
      throw thrownBy(`\`say\` of the action "${labelOf(rule)}"`, thrown, rule.source.site);
    }
  }

  private eachStep<T>(state: unknown, resultOf: (rule: Rule, next: Int32Array) => T): T[] {
    if (this.isOutside(state)) return [];
    return this.carefully(() => {
      const results: T[] = [];
      this.runs.visit([], this.runs.calls.packed(state), 0, (rule, next) => results.push(resultOf(rule, next)));
      return results;
    });
  }

  private copyOf(state: unknown): unknown {
    return this.codec.unpack(this.runs.calls.packed(state), 0);
  }

  /** Words of zeros at the end are left out, so that a key outlives a widening. */
  private keyOf(words: Int32Array): string {
    let end = words.length;
    while (this.slots.places.length > 0 && words[end - 1] === 0 && end > 1) end--;
    return (end < words.length ? words.subarray(0, end) : words).join();
  }

  private carefully<T>(work: () => T): T {
    const stop = watchChance();
    try {
      return this.withRoom(work);
    } finally {
      stop();
    }
  }

  private withRoom<T>(work: () => T): T {
    for (;;) {
      try {
        return work();
      } catch (error) {
        if (!this.mayWiden || !isOutOfRoom(error)) throw error;
        this.slots.room *= 2;
        [this.runs, this.runsOfSteps] = [this.newRuns(), undefined];
      }
    }
  }

  private newRuns(): PlainRuns {
    const { shape, initial } = this.source;
    return new PlainRuns(new Calls(shape, codecFor(shape, this.slots), this.rules, this.slots), initial);
  }
}
