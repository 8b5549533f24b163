// The clock, and what a run has left of each thing that may go wrong.
import type { Plan } from "./plan.ts";

/** Positions in `left`. `readNext` is 1 after a write has landed early, until a read has seen it. After these comes one for each of the plan's failures, and then one for each delay. */
export const BUDGET = { crashes: 0, timeouts: 1, readNext: 2, failures: 3 } as const;

export interface Budget {
  readonly id: number;
  /** Milliseconds since the run began. */
  readonly clock: number;
  readonly left: readonly number[];
}

export class Budgets {
  readonly byId: Budget[] = [];
  readonly initial: Budget;
  private readonly byKey = new Map<string, Budget>();
  /** For each budget and position, what spending it leads to while the clock stands still. */
  private readonly spent: Budget[][] = [];

  constructor({ crashes, timeouts, failures, delays }: Plan) {
    this.initial = this.intern(0, [crashes, timeouts, 0, ...Object.values(failures), ...delays.map(() => 1)]);
  }

  spend(from: Budget, position: number): Budget {
    this.spent[from.id][position] ??= this.intern(from.clock, from.left.with(position, from.left[position] - 1));
    return this.spent[from.id][position];
  }

  withReadNext(from: Budget): Budget {
    return this.intern(from.clock, from.left.with(BUDGET.readNext, 1));
  }

  /** The clock never goes back. */
  at(from: Budget, clock: number): Budget {
    return clock <= from.clock ? from : this.intern(clock, from.left);
  }

  private intern(clock: number, left: readonly number[]): Budget {
    const key = `${clock} ${left}`;
    if (!this.byKey.has(key)) {
      this.byKey.set(key, { id: this.byId.length, clock, left });
      this.byId.push(this.byKey.get(key) as Budget);
      this.spent.push([]);
    }
    return this.byKey.get(key) as Budget;
  }
}
