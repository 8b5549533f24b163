import type { LearningBudget } from "./budget.ts";

/** A miss costs about twice a plain call, so below this share of hits plain runs are quicker. */
const LEAST_HITS = 0.4;
/** A cache whose share beats its best by this factor is still learning, and goes on. */
const RISE = 1.1;
/** A trial of the cache lasts this many states, and at least this many calls. */
const TRIAL = { states: 32, calls: 4096 };
/** After each trial that fails in a row, the cache is set aside for twice as many trials' worth of states, up to this. */
const LONGEST = 64;

/** Sets the cache aside while it answers too little to pay, and tries it again now and then. */
export class Bypass {
  /** For how many more states it is set aside. */
  states = 0;
  private readonly budget: LearningBudget;
  private began: { readonly visits: number; readonly calls: number; readonly misses: number } | undefined;
  private length = 0;
  private best = 0;

  constructor(budget: LearningBudget) {
    this.budget = budget;
  }

  /** Call after each run of states with the cache. */
  review(): void {
    const { visits, calls, misses } = this.budget;
    this.began ??= { visits, calls, misses };
    const { began } = this;
    if (visits - began.visits < TRIAL.states || calls - began.calls < TRIAL.calls) return;
    const hitShare = 1 - (misses - began.misses) / (calls - began.calls);
    const hasFailed = hitShare < LEAST_HITS && hitShare <= RISE * this.best && !this.budget.isAmple;
    this.best = Math.max(this.best, hitShare);
    this.length = hasFailed ? Math.min(LONGEST, 2 * this.length || 1) : 0;
    this.states = this.length * (visits - began.visits);
    this.began = { visits, calls, misses };
  }
}
