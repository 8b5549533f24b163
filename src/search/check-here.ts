import { configure } from "../model/configure.ts";
import type { Checkable } from "../model/family.ts";
import type { Progress, Report } from "../results/reports.ts";
import { Exploration, type Host } from "./exploration.ts";
import { isCacheMismatch } from "./cache/mismatch.ts";
import { limitsOf, type SearchOptions } from "./options.ts";

export interface LocalHost extends Partial<Omit<Host, "threads">> {
  readonly onProgress?: (progress: Progress) => void;
}

const MODEST_BUDGET = 2 ** 30;

/** Checks a model in this thread. It needs nothing from Node, so it also runs in a browser. */
export function checkHere(subject: Checkable, options: SearchOptions = {}, host: LocalHost = {}): Report {
  const limits = limitsOf(options);
  const budget = host.budget ?? Math.min(limits.bytes, MODEST_BUDGET);
  const exploration = new Exploration(configure(subject, options), options, limits, { ...host, budget, threads: 1 });
  try {
    return exploration.runHere(() => host.onProgress?.(exploration.progress()));
  } catch (error) {
    if (!isCacheMismatch(error)) throw error;
    return checkHere(subject, { ...options, cache: false }, { ...host, started: exploration.started });
  }
}
