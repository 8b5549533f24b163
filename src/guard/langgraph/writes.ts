import { setImmediate } from "node:timers/promises";

/** The writes of one call. Each is checked in the order that they came, then stored. After one fails, none is. */
export class Writes {
  /** The first failure. */
  failure: { error: unknown } | null = null;
  onFailure: (() => void) | null = null;
  #checks: Promise<unknown> = Promise.resolve();
  readonly #pending = new Set<Promise<unknown>>();

  add<T>(check: () => Promise<void>, store: () => Promise<T>): Promise<T> {
    const checked = this.#checks.then(() => {
      this.throwIfFailed();
      return check();
    });
    this.#checks = checked.catch(this.#note);
    const stored = checked.then(store);
    const ended: Promise<unknown> = stored.catch(this.#note).then(() => this.#pending.delete(ended));
    this.#pending.add(ended);
    return stored;
  }

  /**
   * Waits for the writes so far, and for later ones until `isDone`. It gives up when they stop coming: LangGraph
   * hands over a checkpoint as soon as the writes before it are stored, and no sooner.
   */
  async until(isDone: () => boolean): Promise<void> {
    do {
      await Promise.all(this.#pending);
      if (isDone()) return;
      await setImmediate();
    } while (this.#pending.size > 0);
  }

  async drain(): Promise<void> {
    while (this.#pending.size > 0) await Promise.all(this.#pending);
  }

  throwIfFailed(): void {
    if (this.failure) throw this.failure.error;
  }

  readonly #note = (error: unknown): void => {
    if (this.failure) return;
    this.failure = { error };
    this.onFailure?.();
  };
}
