import type { Definition, Property, Stepper } from "../../model/definition.ts";
import type { Run } from "../../model/run/replay.ts";
import type { PropertyFinding } from "../../results/findings.ts";
import type { Activity } from "../../results/warnings.ts";

/** Watches walks for what the warnings need: actions that do nothing, premises that never occur, hidden deadlocks. */
export class WalkCoverage {
  readonly actions: Map<string, Activity>;
  private readonly stepper: Stepper;
  private readonly deadlockFree: readonly Property[];
  private readonly vacuous: Set<Property>;
  private readonly idle = new Map<Property, Run>();

  constructor({ dynamics }: Definition, stepper: Stepper, properties: readonly Property[]) {
    this.actions = new Map(dynamics.actions?.map(({ name }) => [name, { fired: 0 }]));
    this.stepper = stepper;
    this.deadlockFree = properties.filter(({ form }) => form === "deadlockFree");
    this.vacuous = new Set(properties.filter(({ premise }) => premise));
  }

  noteState(state: unknown): void {
    for (const property of this.vacuous) {
      if (property.premise && this.stepper.test(property.premise, state)) this.vacuous.delete(property);
    }
  }

  /** Call it after each step of a walk. */
  noteStep({ states, transitions }: Run): void {
    const { stepper } = this;
    const steps = transitions.length - 1;
    const { action, state } = transitions[steps];
    const { fired = 0, moved = false } = this.actions.get(action) ?? {};
    const open = this.deadlockFree.filter((each) => steps < (this.idle.get(each)?.transitions.length ?? Infinity));
    const isUnchanged = (next: unknown): boolean => stepper.key(next) === stepper.key(states[steps]);
    const stayed = (!moved || open.length > 0) && isUnchanged(state);
    this.actions.set(action, { fired: fired + 1, moved: moved || !stayed });
    if (!stayed) return;

    const unfinished = open.filter(({ predicate }) => !stepper.test(predicate, state));
    if (unfinished.length === 0 || !stepper.successors(state).every((next) => isUnchanged(next.state))) return;
    const run = { states: states.slice(0, -1), transitions: transitions.slice(0, -1) };
    for (const property of unfinished) this.idle.set(property, run);
  }

  /** For a property that no walk settled. */
  outcomeOf(property: Property): PropertyFinding {
    return { verdict: "inconclusive", vacuous: this.vacuous.has(property), idle: this.idle.get(property) };
  }
}
