/** Limits how many cases run at once. */
export class Slots {
  #free: number;
  readonly #waiting: (() => void)[] = [];

  constructor(count: number) {
    this.#free = count;
  }

  async use<T>(work: () => Promise<T>): Promise<T> {
    await this.#take("push");
    try {
      return await work();
    } finally {
      this.#give();
    }
  }

  /** Lends the caller's slot to another case during a wait that needs no processor. */
  async idle(wait: () => Promise<unknown>): Promise<void> {
    this.#give();
    try {
      await wait();
    } finally {
      await this.#take("unshift");
    }
  }

  async #take(queue: "push" | "unshift"): Promise<void> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((given) => this.#waiting[queue](given));
  }

  #give(): void {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#free++;
  }
}
