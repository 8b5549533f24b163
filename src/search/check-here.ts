// Checks in the calling thread. They need nothing from Node, so they also run in a browser.
import { configure, type Instance } from "../model/configure.ts";
import type { Checkable } from "../model/family.ts";
import type { Report } from "../results/reports.ts";
import { configAfter, type SearchConfig, type SearchOptions, searchConfig } from "./options.ts";
import { Search, type SearchHost } from "./search.ts";

const MODEST_BUDGET = 2 ** 30;

/** A check where memory cannot be measured. */
export function checkHere(subject: Checkable, options: SearchOptions = {}): Report {
  const config = searchConfig(options);
  return searchHere(configure(subject, config), config, { budget: Math.min(config.maxMemory, MODEST_BUDGET) });
}

export function searchHere(instance: Instance, config: SearchConfig, host: Omit<SearchHost, "threads">): Report {
  const search = new Search(instance, config, { ...host, threads: 1 });
  try {
    return search.runHere();
  } catch (error) {
    return searchHere(instance, configAfter(error, config), { ...host, started: search.started });
  }
}

/** `searchHere`, for a scenario. */
export async function searchLater(
  instance: Instance,
  config: SearchConfig,
  host: Omit<SearchHost, "threads"> = { budget: MODEST_BUDGET },
): Promise<Report> {
  const search = new Search(instance, config, { ...host, threads: 1 });
  const work = search.run();
  const { thread } = search.context;
  try {
    for (let step = work.next([]); ; ) {
      if (step.done) return step.value;
      const job = step.value;
      if (job && "then" in job) await job;
      step = work.next(job && "kind" in job ? [thread.run(job)] : []);
    }
  } finally {
    await thread.expander.stepper.close?.();
  }
}
