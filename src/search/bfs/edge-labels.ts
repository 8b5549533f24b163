// An edge of the graph has a label, which says what fairness asks of its step.
import { labelOf } from "../../base/show.ts";
import type { Binding, Duty, Stepper } from "../../model/definition.ts";
import { dutiesOf, isFair } from "../../model/run/fairness.ts";
import { TextRegistry } from "../../model/schema/registry.ts";
import { type Shape, shapesIn } from "../../model/shape.ts";

export interface EdgeLabel {
  readonly text: string;
  readonly duties: readonly Pick<Duty, "key" | "kind">[];
  /**
   * For a binding that is fair by itself, whose own duty comes first. Two with the same value here differ only in
   * arguments that name no part of the state, as the outcomes of one call do and two processes do not.
   */
  readonly rivals?: string;
  /** Its first duty is not owed in a state that its step leaves unchanged. */
  readonly mayIdle?: true;
}

/**
 * A declared binding's label is its index. Each thread has its own indices for the bindings that came from the state, so
 * the fair ones among those are numbered again, alike for all threads.
 */
export class EdgeLabels {
  readonly registry = new TextRegistry();
  private readonly stepper: Stepper;
  private readonly shape: Shape | undefined;
  private readonly numbers: number[] = [];
  private parts: Set<string>[] | undefined;
  private readonly outcomeNames = new Map<string, string[]>();

  constructor(stepper: Stepper, shape: Shape | undefined) {
    this.stepper = stepper;
    this.shape = shape;
  }

  numberOf(index: number): number {
    const { bindings, declared = bindings.length } = this.stepper;
    if (index < declared) return index;
    const binding = bindings[index];
    this.numbers[index - declared] ??= isFair(binding)
      ? declared + this.registry.numberOf(JSON.stringify(this.labelOf(binding, `${binding.template} ${binding.picks}`)))
      : (binding.template as number);
    return this.numbers[index - declared];
  }

  /** By number, and from every thread. */
  all(): EdgeLabel[] {
    const { bindings, declared } = this.stepper;
    this.registry.catchUp();
    return [
      ...bindings.slice(0, declared).map((binding, index) => this.labelOf(binding, String(index))),
      ...this.registry.entries.map((entry): EdgeLabel => JSON.parse(entry)),
    ];
  }

  private labelOf(binding: Binding, key: string): EdgeLabel {
    const duties = dutiesOf(binding, key).map(({ key, kind }) => ({ key, kind }));
    return { text: labelOf(binding), duties, rivals: binding.fair && this.rivalsOf(binding) };
  }

  private rivalsOf(binding: Binding): string {
    const { action, args, picks } = binding;
    const outcomes = this.outcomeNames.get(action) ?? this.outcomesOf(action);
    this.outcomeNames.set(action, outcomes);
    const others = Object.entries(args).filter(([name]) => !outcomes.includes(name));
    return JSON.stringify([labelOf({ action, args: Object.fromEntries(others) }), picks]);
  }

  /** The declared arguments of an action whose values are not all keys, indices or members of one part of the state. */
  private outcomesOf(action: string): string[] {
    const { bindings, declared } = this.stepper;
    const choices = bindings.slice(0, declared).filter((each) => each.action === action);
    this.parts ??= this.shape ? [...shapesIn(this.shape)].map(keysOf) : [];
    return Object.keys(choices[0].args).filter(
      (name) =>
        !this.parts?.some((keys) =>
          choices.every(({ args }) => typeof args[name] !== "object" && keys.has(String(args[name]))),
        ),
    );
  }
}

function keysOf(shape: Shape): Set<string> {
  if (shape.kind === "struct") return new Set(shape.fields.map(([name]) => name));
  if (shape.kind === "set") return new Set(shape.members.map(String));
  if (shape.kind === "enum" && shape.isSymmetric) return new Set(shape.values);
  // Models often count their processes from 1.
  return new Set(
    shape.kind === "array" || shape.kind === "list"
      ? Array.from({ length: shape.length + 1 }, (_, index) => String(index))
      : [],
  );
}
