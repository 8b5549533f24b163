import { availableParallelism } from "node:os";
import { RmcError } from "../base/errors.ts";
import { asFamily, configure } from "../model/configure.ts";
import type { Checkable, ModelTypes } from "../model/family.ts";
import { checkSignal, refuseStray } from "../base/options.ts";
import type { Progress, Report, StopReason } from "../results/reports.ts";
import { underStrict } from "../results/warnings.ts";
import { checkHere } from "../search/check-here.ts";
import { Exploration } from "../search/exploration.ts";
import { isCacheMismatch } from "../search/cache/mismatch.ts";
import { limitsOf, type SearchOptions, wholeNumber } from "../search/options.ts";
import type { SearchSaver } from "./saves/saver.ts";
import { drive } from "./pool/drive.ts";
import { loadModel } from "./load/load.ts";
import { budgetFor, heapGauge, heapWatch } from "./memory.ts";

export interface CheckOptions<T extends ModelTypes = ModelTypes> extends SearchOptions<T> {
  /** Threads to search on, the calling one included. By default, one for each core. */
  readonly workers?: number;
  /** Aborting it ends the search, with a report of what is known. */
  readonly signal?: AbortSignal;
  /** Called about ten times a second during a long search. */
  readonly onProgress?: (progress: Progress) => void;
  /** A folder in which to save the search, and from which to continue it. */
  readonly checkpoint?: string;
  /** Time between saves: milliseconds, or a duration. By default "60s". */
  readonly checkpointEvery?: number | string;
}

export const MOST_WORKERS = 256;
const NODE_OPTIONS = ["workers", "signal", "onProgress", "checkpoint", "checkpointEvery"];

/**
 * Checks a model, a built-in model's name, or the path or URL of a module that exports one. Closures cannot cross
 * threads, so a model given as an object stays in this thread unless it is a family with a `source`.
 */
export async function check<T extends ModelTypes = ModelTypes>(
  subject: Checkable<T> | string | URL,
  options: NoInfer<CheckOptions<T>> = {},
  ...stray: never[]
): Promise<Report<T["state"], T["property"]>> {
  refuseStray(stray, { owner: "check" });
  const limits = limitsOf(options, NODE_OPTIONS);
  const { workers = Math.min(availableParallelism(), MOST_WORKERS), signal, onProgress, ...rest } = options;
  const { checkpoint, checkpointEvery, strict, ...search } = rest;
  checkSignal(signal);
  wholeNumber("workers", workers, 1, MOST_WORKERS);
  const family = typeof subject === "string" || subject instanceof URL ? await loadModel(subject) : asFamily(subject);
  const instance = configure(family, search);
  const source = instance.definition.dynamics.kind === "schema" && workers > 1 ? family.source : undefined;
  const threads = source ? workers : 1;

  const heapIsFull = heapWatch();
  const mustStop = (): StopReason | undefined => (signal?.aborted ? "interrupted" : heapIsFull());
  const budget = budgetFor(limits.bytes, threads);
  const heapBytes = heapGauge();
  if (checkpoint === undefined && checkpointEvery !== undefined) {
    throw new RmcError("bad-option", "A time between saves was given, but no checkpoint folder to save in.");
  }
  const started = performance.now();
  const attempt = async (chosen: SearchOptions, afresh: boolean): Promise<Report> => {
    let saver: SearchSaver | undefined;
    const host = { threads, budget, heapBytes, started, mustStop, onStop: () => saver?.save() };
    const exploration = new Exploration(instance, chosen, limits, host);
    if (checkpoint !== undefined) {
      const { openSaver } = await import("./saves/saver.ts");
      saver = await openSaver(exploration, checkpoint, checkpointEvery, afresh);
    }
    try {
      const assignment = source && { family, source, options: chosen };
      return await drive(exploration, { assignment, onProgress, onPause: () => saver?.saveIfDue() });
    } finally {
      saver?.close();
    }
  };
  const report = await attempt(search, false).catch((error: unknown) => {
    if (!isCacheMismatch(error)) throw error;
    return attempt({ ...search, cache: false }, true);
  });
  return underStrict(report, strict);
}

/** Checks a model in this thread, and returns when it is done. */
export function checkSync<T extends ModelTypes>(
  subject: Checkable<T>,
  options: NoInfer<SearchOptions<T>> = {},
  ...stray: never[]
): Report<T["state"], T["property"]> {
  refuseStray(stray, { owner: "checkSync" });
  const budget = budgetFor(limitsOf(options, [], "checkSync").bytes, 1);
  return underStrict(
    checkHere(subject, options, { budget, heapBytes: heapGauge(), mustStop: heapWatch() }),
    options.strict,
  );
}
