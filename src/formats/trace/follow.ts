import type { Difference } from "../../base/compare.ts";
import { labelOf } from "../../base/show.ts";
import { impure } from "../../model/callbacks.ts";
import type { Binding, Definition, Stepper, Transition } from "../../model/definition.ts";
import type { Run } from "../../model/run/replay.ts";
import { type Candidate, Candidates, stepsTo } from "./candidates.ts";
import { misfits, misfitsInPart } from "./fit.ts";
import { describeClosest, whyNotEnabled } from "./mismatch.ts";
import { namedSuccessors, type SuccessorsAmong } from "./named-successors.ts";
import type { RecordedStep } from "./recording.ts";

export interface Following {
  /** What is being followed, for messages: "the trace" or "the log". */
  readonly place: string;
  /** Whether a recorded state may leave fields out, and spell them in any letter case. */
  readonly loose?: boolean;
  /** Actions that may happen without being recorded. */
  readonly hidden?: readonly string[];
  /** Bytes for the trails of rival candidates. */
  readonly trailBytes?: number;
}

/** The candidates after one more step. */
interface Advance {
  readonly pool: Candidates;
  /** What their trails may have grown by. */
  readonly bytes: number;
  /** Why there are none. */
  readonly whyEmpty: () => string;
}

const TRAIL_BYTES = 64 * 2 ** 20;

/**
 * Follows a record through a model. A record can be vague, so it keeps every state that the model could be in. Their
 * trails would grow as states times lines, so past a budget it forgets them, and later finds again the one that it needs.
 */
export class Follower {
  private readonly stepper: Stepper;
  private readonly among: SuccessorsAmong;
  private readonly following: Required<Following>;
  private pool: Candidates;
  /** The run up to the last line that left only one candidate. */
  private settled: { readonly start: unknown; readonly steps: Transition[] } | undefined;
  /** The lines since then, and what their trails take. */
  private open: RecordedStep[] = [];
  private bytes = 0;
  private hasForgotten = false;

  constructor(definition: Definition, stepper: Stepper, following: Following) {
    this.stepper = stepper;
    this.among = namedSuccessors(definition, stepper);
    this.following = { loose: false, hidden: [], trailBytes: TRAIL_BYTES, ...following };
    this.pool = new Candidates(following.place);
  }

  /** Begins at the initial states, or at those that match `state`. Says why if none does. */
  start(state?: unknown): string | undefined {
    const initial = this.stepper.initial();
    const found = initial.map((each) => this.compare(each, state));
    this.pool = this.poolOf(initial.filter((_, index) => found[index].length === 0));
    return this.pool.byKey.size > 0 ? undefined : describeClosest(found, this.following.place);
  }

  /** Takes one step. Says why if the model cannot, and then stays where it was. */
  step(record: RecordedStep): string | undefined {
    if (this.bytes > this.following.trailBytes) {
      this.pool.forget();
      this.hasForgotten = true;
    }
    const { pool, bytes, whyEmpty } = this.advance(this.pool, record);
    if (pool.byKey.size === 0) return whyEmpty();
    this.pool = pool;
    this.bytes += bytes;
    this.open.push(record);
    if (pool.byKey.size === 1) this.settle();
    return undefined;
  }

  /** One run of the model that fits everything so far. */
  run(): Run {
    const { start, steps } = this.sinceSettled();
    const transitions = [...(this.settled?.steps ?? []), ...steps];
    return { states: [(this.settled ?? { start }).start, ...transitions.map(({ state }) => state)], transitions };
  }

  private settle(): void {
    const { start, steps } = this.sinceSettled();
    this.settled ??= { start, steps: [] };
    for (const step of steps) this.settled.steps.push(step);
    this.pool.forget(true);
    [this.open, this.bytes, this.hasForgotten] = [[], 0, false];
  }

  private sinceSettled(): { start: unknown; steps: Transition[] } {
    const [[key, first]] = this.pool.byKey;
    return {
      start: first.anchor,
      steps: this.hasForgotten ? this.retrace(first.anchor, this.open, key) : stepsTo(first),
    };
  }

  /** Steps from `start` to the state with `key`. As in Hirschberg's algorithm, it finds the middle and then each half. */
  private retrace(start: unknown, lines: readonly RecordedStep[], key: string): Transition[] {
    const middle = lines.length >> 1;
    let pool = this.poolOf([start]);
    let [bytes, hasForgotten] = [0, false];
    let firstHalves = new Map<string, Candidate>();
    lines.forEach((line, index) => {
      if (index === middle) firstHalves = new Map(pool.byKey);
      hasForgotten ||= bytes > this.following.trailBytes;
      if (hasForgotten || index === middle) pool.forget(index === middle);
      const next = this.advance(pool, line);
      [pool, bytes] = [next.pool, bytes + next.bytes];
    });
    const end = pool.byKey.get(key);
    if (end === undefined) throw impure("An action");
    const middleKey = this.stepper.key(end.anchor);
    if (!hasForgotten) return [...stepsTo(firstHalves.get(middleKey) as Candidate), ...stepsTo(end)];
    // Only the steps are kept while the halves are worked on.
    firstHalves.clear();
    pool.byKey.clear();
    return [
      ...this.retrace(start, lines.slice(0, middle), middleKey),
      ...this.retrace(end.anchor, lines.slice(middle), key),
    ];
  }

  /** Each step is judged as it is made, so that only those that fit are held, and the limits are met at once. */
  private advance(from: Candidates, record: RecordedStep): Advance {
    const { stepper, following } = this;
    const { place, hidden, loose } = following;
    const { action, args } = record;
    const isNamed = (step: Pick<Binding, "action" | "args">): boolean =>
      (action === undefined || step.action === action || labelOf(step) === action) &&
      (args === undefined || misfitsInPart(step.args, args, loose).length === 0);
    const successors =
      action === undefined
        ? (state: unknown) => stepper.successors(state)
        : this.among([action, ...hidden], (binding) => hidden.includes(binding.action) || isNamed(binding));
    const pool = new Candidates(place);
    const reached = hidden.length === 0 ? from : new Candidates(place);
    for (const [key, candidate] of reached === from ? [] : from.byKey) reached.add(key, candidate);
    let fewest: Difference[] | undefined;
    for (const { state, anchor, trail } of reached.byKey.values()) {
      for (const step of successors(state)) {
        const next = { state: step.state, anchor, trail: { step, before: trail } };
        if (hidden.includes(step.action)) reached.add(stepper.key(step.state), next);
        if (!isNamed(step)) continue;
        const found = this.compare(step.state, record.state);
        if (found.length === 0) pool.add(stepper.key(step.state), next);
        else if (fewest === undefined || found.length < fewest.length) fewest = found;
      }
    }
    function* enabled(): Generator<Transition> {
      for (const { state } of reached.byKey.values()) yield* stepper.successors(state);
    }
    const whyEmpty = (): string =>
      fewest ? describeClosest([fewest], place) : whyNotEnabled(record, enabled(), stepper);
    return { pool, bytes: pool.bytes + reached.bytes - from.bytes, whyEmpty };
  }

  private compare(modelled: unknown, recorded: unknown): Difference[] {
    if (recorded === undefined) return [];
    return this.following.loose ? misfitsInPart(modelled, recorded, true) : misfits(modelled, recorded);
  }

  private poolOf(states: readonly unknown[]): Candidates {
    const pool = new Candidates(this.following.place);
    for (const state of states) pool.add(this.stepper.key(state), { state, anchor: state });
    return pool;
  }
}
