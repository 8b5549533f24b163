import type { Scratchpad } from "./types.ts";

/** What one attempt at a task has done. */
export interface Attempt {
  /** The names of its effects. */
  used: Set<string>;
}

/**
 * Follows tasks through their retry policies. LangGraph announces a retry only by setting the task's
 * `interruptCounter` back to -1. It leaves `subgraphCounter` as it is, so a retried node would call its subgraph in a
 * new namespace, and every effect in there would fire again under a new key. Here that counter goes back too, and
 * the subgraph resumes from its checkpoints.
 */
export class Attempts {
  readonly #byTask = new WeakMap<Scratchpad, Attempt>();

  /** The present attempt of a task, which is followed from now on. */
  of(scratchpad: Scratchpad): Attempt {
    const known = this.#byTask.get(scratchpad);
    if (known) return known;
    const attempt: Attempt = { used: new Set() };
    this.#byTask.set(scratchpad, attempt);
    let counter = scratchpad.interruptCounter;
    Object.defineProperty(scratchpad, "interruptCounter", {
      get: () => counter,
      set(value: number) {
        counter = value;
        if (value !== -1) return;
        scratchpad.subgraphCounter = 0;
        attempt.used = new Set();
      },
    });
    return attempt;
  }
}
