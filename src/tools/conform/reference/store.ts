// One JSON document that several processes can change safely. Each version is a file of its own, and a hard link
// either gives the next number to a whole file or fails. With no lock, a killed or frozen process blocks nobody.
import { linkSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AdapterStep } from "../protocol.ts";

export interface StoredBranch {
  /** The index of the step to run. */
  next: number;
  amount: unknown;
  answer: string | null;
  parked: boolean;
  effects: Partial<Record<AdapterStep, "intended" | "fired">>;
  claim: { owner: string; until: number } | null;
}

export type Branches = Partial<Record<string, StoredBranch>>;

/** Every version, oldest first. */
export function history(folder: string): Branches[] {
  return Array.from({ length: latest(folder) }, (_, index) => read(folder, index + 1));
}

/** Applies `change` to the latest version, again if another process got there first. A throw changes nothing. */
export function update<R>(folder: string, change: (draft: Branches) => R): R {
  for (;;) {
    const version = latest(folder);
    const draft = read(folder, version);
    const result = change(draft);
    const pending = join(folder, `pending-${process.pid}`);
    writeFileSync(pending, JSON.stringify(draft));
    try {
      linkSync(pending, join(folder, `${version + 1}.json`));
      return result;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    } finally {
      rmSync(pending);
    }
  }
}

function latest(folder: string): number {
  return Math.max(0, ...readdirSync(folder).map((name) => Number.parseInt(name, 10) || 0));
}

function read(folder: string, version: number): Branches {
  return version === 0 ? {} : JSON.parse(readFileSync(join(folder, `${version}.json`), "utf8"));
}
