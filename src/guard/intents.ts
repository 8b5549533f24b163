import type { Intent } from "./core/run.ts";

/** A run's open intents by key, so that a decision about one of them does not pass over all the others. */
export class OpenIntents {
  #byKey = new Map<string, Intent>();
  /** Null while `#byKey` is ahead of it. */
  #list: readonly Intent[] | null = null;

  /** All of them, or only the one with `key`, if there is one. */
  get(key?: string): readonly Intent[] {
    if (key !== undefined) return this.#byKey.has(key) ? [this.#byKey.get(key) as Intent] : [];
    this.#list ??= [...this.#byKey.values()];
    return this.#list;
  }

  /** Replaces what `get(key)` gives. */
  set(intents: readonly Intent[], key?: string): void {
    if (key === undefined) {
      if (intents !== this.#list) this.#byKey = new Map(intents.map((intent) => [intent.key, intent]));
      this.#list = intents;
      return;
    }
    this.#byKey.delete(key);
    for (const intent of intents) this.#byKey.set(intent.key, intent);
    this.#list = null;
  }
}
