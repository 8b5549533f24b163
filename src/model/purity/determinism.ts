import { impure } from "../callbacks.ts";
import { type RepeatableCall, readings, requireChanceFree } from "./chance.ts";

/** Chance from a source that cannot be watched shows only in repeats. A fair coin survives these once in 16 million. */
const REPEATS = 24;
/** Each piece of code meets every fake reading this many times, and after that only the extremes and one more. */
const FULL_TRIALS = 4;

/** Tests that code gives the same outcome each time. An `author` is any key for the piece of code that a trial runs. */
export class DeterminismCheck {
  private readonly precedents: [RepeatableCall, string][] = [];
  private readonly trials = new Map<unknown, number>();

  /** Repeats a trial now, and once more in `recheck`. */
  establish(trial: RepeatableCall, outcome: string): void {
    this.repeat(trial, outcome);
    this.precedents.push([trial, outcome]);
  }

  repeat({ run, blame, site }: RepeatableCall, outcome: string, times = REPEATS): void {
    for (let time = 0; time < times; time++) {
      const other = run();
      if (other !== outcome) throw impure(blame(outcome, other), site);
    }
  }

  /** Throws if code no longer gives what it first did, as one that counts its calls may not. */
  recheck(): void {
    for (const [trial, outcome] of this.precedents) this.repeat(trial, outcome, 1);
  }

  /** Throws if the outcome depends on Math.random or the clock. The caller watches chance. */
  tryFakeChance(author: unknown, trial: RepeatableCall): void {
    const trials = this.trials.get(author) ?? 0;
    const before = readings.total;
    requireChanceFree(trial, trials < FULL_TRIALS ? undefined : trials);
    if (readings.total !== before) this.trials.set(author, trials + 1);
  }
}
