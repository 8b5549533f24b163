/** A plain call earns one unit, and a call in a spot check costs this many, since it is a few times slower. */
const PRICE = 40;
/** However slow the callbacks, free checks end for good once they have taken this many milliseconds. */
const LONGEST_START = 500;
/** A search is at its start for this many states. */
const EARLY = 256;

/**
 * Keeps spot checks to about a tenth of the model's own work, after a start in which they are free. It counts calls
 * rather than time, so that a search checks the same states on every run.
 */
export class Allowance {
  private earned = 0;
  private earnings = 0;
  private granted: number;
  private readonly grant: number;
  private milliseconds = 0;
  private seed = 1;

  constructor(freeCalls: number) {
    this.grant = freeCalls * PRICE;
    this.granted = this.grant;
  }

  /** Takes note of plain calls, and says whether a spot check is affordable. */
  earn(calls: number): boolean {
    this.earned += calls;
    this.earnings++;
    return this.isOpen;
  }

  get isOpen(): boolean {
    return this.granted > 0 || this.earned > 0;
  }

  /** Call when code runs for the first time. Late in a search that opens new ground, which deserves a start of its own. */
  renew(): void {
    if (this.earnings > EARLY && this.milliseconds <= LONGEST_START)
      this.granted = Math.max(this.granted, this.grant / 2);
  }

  /** Takes note of a spot check. Its price varies, so that checks do not fall into step with a model's own period. */
  spend(calls: number, milliseconds: number): void {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) >>> 0;
    const price = calls * PRICE * (0.5 + this.seed / 2 ** 32);
    if (this.granted > 0) this.milliseconds += milliseconds;
    if (this.milliseconds > LONGEST_START) this.granted = 0;
    const free = Math.min(price, this.granted);
    this.granted -= free;
    this.earned -= price - free;
  }
}
