import { setImmediate } from "node:timers/promises";

/** Throws or rejects to refuse a write. Most have nothing to wait for, and give no promise. */
export type Check = () => Promise<unknown> | undefined;

/** The writes of one call. Each is checked in the order that they came, then stored. After one fails, none is. */
export class Writes {
  /** The first failure. */
  failure: { error: unknown } | null = null;
  onFailure: (() => void) | null = null;
  /** The last check that had to wait, which later ones queue behind. */
  #checking: Promise<void> | null = null;
  readonly #pending = new Set<Promise<unknown>>();

  add<T>(checks: readonly Check[], store: () => Promise<T>): Promise<T> {
    const stored = this.#perform(checks, store);
    const forget = (): boolean => this.#pending.delete(ended);
    const ended: Promise<unknown> = stored.then(forget, forget);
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

  async #perform<T>(checks: readonly Check[], store: () => Promise<T>): Promise<T> {
    try {
      const checked = this.#checking ? this.#checking.then(() => this.#check(checks)) : this.#check(checks);
      if (checked) {
        this.#checking = checked.catch(this.#note);
        await checked;
      }
      return await store();
    } catch (error) {
      this.#note(error);
      throw error;
    }
  }

  #check([first, ...rest]: readonly Check[]): Promise<void> | undefined {
    this.throwIfFailed();
    if (!first) return undefined;
    return first()?.then(() => this.#check(rest)) ?? this.#check(rest);
  }

  readonly #note = (error: unknown): void => {
    if (this.failure) return;
    this.failure = { error };
    this.onFailure?.();
  };
}
