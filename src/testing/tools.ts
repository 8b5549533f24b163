// The library's testing tools. Each loads its code when first called, so that importing rmc stays quick.
import type { Checkable, ModelTypes } from "../model/family.ts";
import type { SimulateOptions, SimulationReport } from "../simulate/simulate.ts";
import type { Log, LogOptions, LogReport } from "../trace/log.ts";
import type { Driver, ImplementationOptions, ImplementationReport } from "./implementation.ts";

/** Takes seeded random walks through a model that is too big to search. The verdict is never `holds`. */
export async function simulate<T extends ModelTypes>(
  subject: Checkable<T>,
  options?: NoInfer<SimulateOptions<T>>,
): Promise<SimulationReport<T["state"], T["property"]>> {
  return (await import("../simulate/simulate.ts")).takeWalks(subject, options);
}

/** Runs real code along every transition of its model, and reports the shortest divergence that it can find. */
export async function checkImplementation<T extends ModelTypes>(
  subject: Checkable<T>,
  driver: NoInfer<Driver<T["state"]>>,
  options?: NoInfer<ImplementationOptions<T>>,
): Promise<ImplementationReport<T["state"]>> {
  return (await import("./implementation.ts")).driveImplementation(subject, driver, options);
}

/** Checks that a recorded log of actions is a behaviour of the model, and names the first line that is not. */
export async function checkLog<T extends ModelTypes>(
  subject: Checkable<T>,
  log: Log,
  options?: NoInfer<LogOptions<T>>,
): Promise<LogReport<T["state"]>> {
  return (await import("../trace/log.ts")).followLog(subject, log, options);
}
