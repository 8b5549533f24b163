import { linkSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AdapterStep } from "../protocol.ts";

/**
 * One JSON document that several processes can change safely. Each version is a file of its own, and a hard link
 * either gives the next number to a whole file or fails. With no lock, a killed or frozen process blocks nobody.
 */
export class VersionedFile<T> {
  readonly #folder: string;
  readonly #initial: T;

  constructor(folder: string, initial: T) {
    this.#folder = folder;
    this.#initial = initial;
  }

  /** Every version, oldest first. */
  history(): T[] {
    return Array.from({ length: this.#latest() }, (_, index) => this.#read(index + 1));
  }

  /** Applies `change` to the latest version, again if another process got there first. A throw changes nothing. */
  update<R>(change: (draft: T) => R): R {
    for (;;) {
      const version = this.#latest();
      const draft = this.#read(version);
      const result = change(draft);
      const pending = join(this.#folder, `pending-${process.pid}`);
      writeFileSync(pending, JSON.stringify(draft));
      try {
        linkSync(pending, join(this.#folder, `${version + 1}.json`));
        return result;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      } finally {
        rmSync(pending);
      }
    }
  }

  #latest(): number {
    return Math.max(0, ...readdirSync(this.#folder).map((name) => Number.parseInt(name, 10) || 0));
  }

  #read(version: number): T {
    if (version === 0) return structuredClone(this.#initial);
    return JSON.parse(readFileSync(join(this.#folder, `${version}.json`), "utf8")) as T;
  }
}

export interface StoredBranch {
  /** The index of the step to run. */
  next: number;
  amount: unknown;
  answer: string | null;
  parked: boolean;
  effects: Partial<Record<AdapterStep, "intended" | "fired">>;
  claim: { owner: string; until: number } | null;
}
