import { RmcError } from "../base/errors.ts";
import { checkSignal, durationOption, refuseStray, wholeNumber } from "../base/options.ts";
import { asFamily, configure } from "../model/configure.ts";
import type { Checkable, ModelTypes } from "../model/family.ts";
import { refuseScenario } from "../model/not-ready.ts";
import type { Progress, Report, StopReason } from "../results/reports.ts";
import type { Timings } from "../results/timings.ts";
import { underStrict } from "../results/warnings.ts";
import { searchHere } from "../search/check-here.ts";
import { configAfter, type SearchConfig, type SearchOptions, searchConfig } from "../search/options.ts";
import { Search } from "../search/search.ts";
import { loadFrom } from "./load/load.ts";
import { type Catalog, sourceForWorkers } from "./load/source.ts";
import { budgetFor, heapGauge, heapWatch, noteUse, releaseAddressSpace } from "./memory.ts";
import { drive } from "./pool/drive.ts";
import type { SearchSaver } from "./saves/saver.ts";
import { defaultThreads } from "./threads.ts";

export interface CheckOptions<T extends ModelTypes = ModelTypes> extends SearchOptions<T> {
  /** Threads to search on, the calling one included. By default, one for each core, as far as memory allows. */
  readonly workers?: number;
  /** Aborting it ends the search, with a report of what is known. */
  readonly signal?: AbortSignal;
  /** Called about ten times a second during a long search. */
  readonly onProgress?: (progress: Progress) => void;
  /** Called at the end, with where the time went. Measuring that slows the search. */
  readonly onTimings?: (timings: Timings) => void;
  /** A folder in which to save the search, and from which to continue it. */
  readonly checkpoint?: string;
  /** Time between saves: milliseconds, or a duration. By default "60s". */
  readonly checkpointEvery?: number | string;
}

export const MOST_WORKERS = 256;
const NODE_OPTIONS = ["workers", "signal", "onProgress", "onTimings", "checkpoint", "checkpointEvery"];

/** Checks a model on as many threads as it can use. */
export async function checkFrom(
  catalog: Catalog,
  subject: Checkable | string | URL,
  options: CheckOptions,
): Promise<Report> {
  const config = searchConfig(options, "check", NODE_OPTIONS);
  const {
    workers = Math.min(defaultThreads(config.maxMemory), MOST_WORKERS),
    signal,
    onProgress,
    onTimings,
    checkpoint,
    checkpointEvery,
  } = options;
  checkSignal(signal);
  wholeNumber("workers", workers, 1, MOST_WORKERS);
  if (checkpoint === undefined && checkpointEvery !== undefined) {
    throw new RmcError("bad-option", "A time between saves was given, but no checkpoint folder to save in.");
  }
  const interval = durationOption("checkpointEvery", checkpointEvery ?? "60s", 0);
  const family =
    typeof subject === "string" || subject instanceof URL ? await loadFrom(catalog, subject) : asFamily(subject);
  const instance = configure(family, config);
  const source = !instance.definition.dynamics.isAsync && workers > 1 ? family.source : undefined;
  const sharing = source && (() => sourceForWorkers(family, source, catalog));
  const threads = source ? workers : 1;

  const heapIsFull = heapWatch();
  const mustStop = (): StopReason | undefined => (signal?.aborted ? "interrupted" : heapIsFull());
  const host = {
    threads,
    budget: budgetFor(config.maxMemory, threads),
    heapBytes: heapGauge(),
    onUse: noteUse,
    mustStop,
  };
  const started = performance.now();
  const attempt = async (chosen: SearchConfig): Promise<Report> => {
    let saver: SearchSaver | undefined;
    const search = new Search(
      instance,
      { ...chosen, isTimed: onTimings !== undefined },
      { ...host, started, onStop: () => saver?.save() },
    );
    if (checkpoint !== undefined) {
      const { openSaver } = await import("./saves/saver.ts");
      saver = await openSaver(search, checkpoint, interval, chosen.cache !== config.cache);
    }
    try {
      const report = await drive(search, { sharing, onProgress, onPause: () => saver?.saveIfDue() });
      onTimings?.(search.timings());
      return report;
    } finally {
      saver?.close();
      await search.context.thread.expander.stepper.close?.();
    }
  };
  for (let chosen = config; ; ) {
    try {
      return underStrict(await attempt(chosen), config.strict);
    } catch (error) {
      chosen = configAfter(error, chosen);
    }
  }
}

/** Checks a model in this thread, and returns when it is done. */
export function checkSync<T extends ModelTypes>(
  subject: Checkable<T>,
  options: NoInfer<SearchOptions<T>> = {},
  ...stray: never[]
): Report<T["state"], T["property"]> {
  refuseStray(stray, { owner: "checkSync" });
  const config = searchConfig(options, "checkSync");
  const host = {
    budget: budgetFor(config.maxMemory, 1),
    heapBytes: heapGauge(),
    onUse: noteUse,
    mustStop: heapWatch(),
  };
  const instance = configure(subject, config);
  refuseScenario(instance.definition, "checkSync", "Its code is async, so use `await check(scenario)`.");
  const report = searchHere(instance, config, host);
  releaseAddressSpace();
  return underStrict(report, config.strict);
}
