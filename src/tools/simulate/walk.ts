import type { Random } from "../../base/random.ts";
import { isAboutSteps, kindOf, type Property, type Stepper, type Transition } from "../../model/definition.ts";
import { breaks, whyFair } from "../../model/run/fairness.ts";
import { settlesAt } from "../../model/run/properties.ts";
import { type Path, type Run, replay, unrepeatable } from "../../model/run/replay.ts";
import type { PropertyFinding } from "../../results/findings.ts";

/** A way to make a walk endless: after `steps` steps, it repeats from state number `loop`. */
interface Ending {
  readonly loop: number;
  readonly steps: number;
}

/** One random run of a model. */
export class Walk implements Run {
  readonly states: unknown[];
  readonly transitions: Transition[] = [];
  private readonly stepper: Stepper;
  private readonly random: Random;
  private readonly path: number[];
  private endings: readonly Ending[] | undefined;

  constructor(stepper: Stepper, random: Random) {
    const starts = stepper.initial();
    this.stepper = stepper;
    this.random = random;
    this.path = [random(starts.length)];
    this.states = [starts[this.path[0]]];
  }

  /** Takes one of the enabled transitions, each as likely as the others. Gives nothing if there is none. */
  step(): Transition | undefined {
    const options = this.stepper.successors(this.states.at(-1));
    if (options.length === 0) return undefined;
    const position = this.random(options.length);
    this.path.push(position);
    this.transitions.push(options[position]);
    this.states.push(options[position].state);
    return options[position];
  }

  /** The walk to its last state or step, which settles `property`, without its detours and replayed. */
  settlingRun(property: Property): Run {
    const ofStep = isAboutSteps(property);
    const kept = ofStep ? this.path.slice(1).slice(-1) : [];
    const path = this.shortcut(this.transitions.length - kept.length);
    const run = path && replay(this.stepper, [...path, ...kept]);
    if (run && settlesAt(this.stepper, property, run, run.transitions.length)) return run;
    throw unrepeatable(this.stepper, ofStep ? [] : [property.predicate], this.states);
  }

  /** A fair endless run along this walk that breaks a liveness property in fewer than `limit` steps, replayed. */
  lasso(property: Property, limit: number): PropertyFinding | undefined {
    if (kindOf(property) !== "liveness") return undefined;
    this.endings ??= this.drawEndings();
    for (const { loop, steps } of this.endings) {
      const part = { states: this.states.slice(0, steps + 1), transitions: this.transitions.slice(0, steps) };
      if (steps >= limit || !breaks(this.stepper, property, part, loop) || !whyFair(this.stepper, part, loop)) continue;
      const run = replay(this.stepper, this.path.slice(0, steps + 1));
      const fairness = breaks(this.stepper, property, run, loop) ? whyFair(this.stepper, run, loop) : undefined;
      if (!fairness) throw unrepeatable(this.stepper, [property.predicate], run.states);
      return { verdict: "violated", run, loop, fairness };
    }
    return undefined;
  }

  /** A few endings, the shortest first: stop somewhere, or go round where the walk met itself. */
  private drawEndings(): Ending[] {
    const last = this.transitions.length;
    const firstSeen = new Map<string, number>();
    const returns = this.states.flatMap((state, steps) => {
      const key = this.stepper.key(state);
      const loop = firstSeen.get(key);
      if (loop === undefined) firstSeen.set(key, steps);
      return loop === undefined ? [] : [{ loop, steps }];
    });
    const stops = [this.random(last + 1), last].map((steps) => ({ loop: steps, steps }));
    const rounds = returns.length === 0 ? [] : [0, this.random(returns.length), returns.length - 1];
    return [...stops, ...rounds.map((index) => returns[index])].sort((a, b) => a.steps - b.steps);
  }

  /** From each state, takes the transition that lands farthest along the walk, up to state number `end`. */
  private shortcut(end: number): Path | undefined {
    const lastSeen = new Map(this.states.slice(0, end + 1).map((state, number) => [this.stepper.key(state), number]));
    const numberOf = (state: unknown): number => lastSeen.get(this.stepper.key(state)) ?? -1;
    const path = [this.path[0]];
    for (let at = numberOf(this.states[0]); at < end; ) {
      const landings = this.stepper.successors(this.states[at]).map(({ state }) => numberOf(state));
      const farthest = landings.reduce((most, landing) => Math.max(most, landing), at);
      if (farthest === at) return undefined;
      path.push(landings.indexOf(farthest));
      at = farthest;
    }
    return path;
  }
}
