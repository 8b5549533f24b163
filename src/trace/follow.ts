import { nearest, RmcError } from "../errors.ts";
import type { Args, Stepper, Transition } from "../model/definition.ts";
import { labelOf, show } from "../model/show.ts";
import type { Run } from "../search/replay.ts";
import { type Difference, describeDifference, differences, differencesInPart } from "./compare.ts";

/** What a record says of one step. Whatever it leaves out may be anything. */
export interface Sighting {
  /** A name such as `resume`, or a whole label such as `resume(A)`. */
  readonly action?: string;
  readonly args?: Args;
  /** The state after the step. */
  readonly state?: unknown;
}

export interface Following {
  /** What is being followed, for messages: "the trace" or "the log". */
  readonly place: string;
  /** Whether a recorded state may leave fields out. */
  readonly partial?: boolean;
  /** Actions that may happen without being recorded. */
  readonly hidden?: readonly string[];
}

interface Candidate {
  readonly state: unknown;
  readonly came?: { readonly from: Candidate; readonly by: Transition };
}

const MAX_CANDIDATES = 100_000;
const LISTED = 12;

/** Follows a record through a model. A record can be vague, so it keeps every state that the model could be in. */
export class Follower {
  private readonly stepper: Stepper;
  private readonly following: Following;
  private candidates: readonly Candidate[];

  constructor(stepper: Stepper, following: Following) {
    this.stepper = stepper;
    this.following = following;
    this.candidates = stepper.initial().map((state) => ({ state }));
  }

  /** Keeps the initial states that match. Says why if none does. */
  start(state: unknown): string | undefined {
    return this.narrow(this.candidates, state);
  }

  /** Takes one step. Says why if the model cannot, and then stays where it was. */
  step({ action, args, state }: Sighting): string | undefined {
    const moves = this.moves();
    const isNamed = (move: Transition): boolean =>
      (action === undefined || move.action === action || labelOf(move) === action) &&
      differencesInPart(move.args, args ?? {}).length === 0;
    const named = moves.filter(({ came }) => isNamed(came.by));
    if (named.length > 0) return this.narrow(named, state);

    const enabled = [...new Set(moves.map(({ came }) => labelOf(came.by)))];
    const listed = enabled.slice(0, LISTED).join(", ") + (enabled.length > LISTED ? ", …" : "");
    const others = enabled.length === 0 ? "No action is enabled there." : `Enabled there: ${listed}.`;
    return action === undefined ? others : `${this.whyNot(action, args)} ${others}`;
  }

  /** One run of the model that fits everything so far. */
  run(): Run {
    const transitions: Transition[] = [];
    let at = this.candidates[0];
    for (; at.came; at = at.came.from) transitions.push(at.came.by);
    transitions.reverse();
    return { states: [at.state, ...transitions.map(({ state }) => state)], transitions };
  }

  /** Every step from the candidates, and from the states that hidden actions lead to. */
  private moves(): Required<Candidate>[] {
    const { hidden = [] } = this.following;
    const reached = new Map(this.candidates.map((candidate) => [this.stepper.key(candidate.state), candidate]));
    const moves: Required<Candidate>[] = [];
    for (const from of reached.values()) {
      for (const by of this.stepper.successors(from.state)) {
        const move = { state: by.state, came: { from, by } };
        moves.push(move);
        const key = hidden.includes(by.action) ? this.stepper.key(by.state) : undefined;
        if (key !== undefined && !reached.has(key)) reached.set(key, move);
      }
      if (reached.size <= MAX_CANDIDATES) continue;
      const problem = `More than the limit of ${MAX_CANDIDATES} states fit ${this.following.place} at once.`;
      throw new RmcError("too-vague", `${problem} Record more of each step, or hide fewer actions.`);
    }
    return moves;
  }

  private narrow(options: readonly Candidate[], state: unknown): string | undefined {
    const compare = this.following.partial ? differencesInPart : differences;
    const fitting = new Map<string, Candidate>();
    let fewest: Difference[] | undefined;
    for (const option of options) {
      const found = state === undefined ? [] : compare(option.state, state);
      if (found.length < (fewest?.length ?? Number.POSITIVE_INFINITY)) fewest = found;
      const key = found.length === 0 ? this.stepper.key(option.state) : undefined;
      if (key !== undefined && !fitting.has(key)) fitting.set(key, option);
    }
    if (fitting.size > 0) {
      this.candidates = [...fitting.values()];
      return undefined;
    }
    const told = (fewest ?? []).slice(0, 3).map((difference) => describeDifference(difference, this.following.place));
    return `${told.join("; ")}.`;
  }

  private whyNot(action: string, args: Args = {}): string {
    const names = [...new Set(this.stepper.bindings.map((binding) => binding.action))];
    const isKnown = names.some((name) => action === name || action.startsWith(`${name}(`));
    if (isKnown || names.length === 0) return `${labelOf({ action, args })} is not enabled.`;
    const meant = nearest(action, names);
    return `No action called ${show(action)} is enabled${meant === undefined ? "" : `; the nearest name is ${show(meant)}`}.`;
  }
}
