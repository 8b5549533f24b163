import type { Binding } from "../definition.ts";
import { TextRegistry } from "../schema/registry.ts";

const [EARLY, LATE] = ["e", "l"];

/** A system's labels, which are its bindings. Every thread of a search gives one the same number. */
export class Labels {
  readonly bindings: Binding[] = [];
  /** Each entry is a mark and a label. */
  readonly registry = new TextRegistry();
  /** Whether the labels that are met now come in the same order on every run, as they do before threads race. */
  isEarly = true;
  private readonly bindingFor: (label: string) => Binding;
  private readonly numbers = new Map<string, number>();
  private readonly declared: number;
  private early: number;

  constructor(declared: Iterable<string>, bindingFor: (label: string) => Binding) {
    this.bindingFor = bindingFor;
    for (const label of declared) this.add(label);
    this.declared = this.bindings.length;
    this.early = this.declared;
  }

  numberOf(label: string): number {
    return this.numbers.get(label) ?? this.enter(label);
  }

  /** Learns those that other threads have met. */
  catchUp(): void {
    const { registry, bindings } = this;
    registry.catchUp();
    for (const entry of registry.entries.slice(bindings.length - this.declared)) {
      this.add(entry.slice(1));
      if (entry[0] === EARLY) this.early = bindings.length;
    }
  }

  /** An order that is the same on every run: the early ones as they came, and then the others by name. */
  readonly compare = (one: number, other: number): number => {
    if (one === other || Math.min(one, other) < this.early) return one - other;
    return this.bindings[one].action < this.bindings[other].action ? -1 : 1;
  };

  private enter(label: string): number {
    this.catchUp();
    if (!this.numbers.has(label)) this.registry.numberOf((this.isEarly ? EARLY : LATE) + label);
    this.catchUp();
    return this.numbers.get(label) as number;
  }

  private add(label: string): void {
    this.numbers.set(label, this.bindings.push(this.bindingFor(label)) - 1);
  }
}
