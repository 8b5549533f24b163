// The library's testing tools. Each loads its code when first called, so that importing rmc stays quick.
import type { Checkable, ModelTypes } from "../model/family.ts";
import { refuseStray } from "../base/options.ts";
import type { SimulateOptions, SimulationReport } from "./simulate/simulate.ts";
import type { Log, LogOptions, LogReport } from "./testing/log.ts";
import type { Driver } from "./testing/driver.ts";
import type { ImplementationOptions, ImplementationReport } from "./testing/implementation.ts";

/** Takes seeded random walks through a model that is too big to search. The verdict is never `holds`. */
export async function simulate<T extends ModelTypes>(
  subject: Checkable<T>,
  options?: NoInfer<SimulateOptions<T>>,
  ...stray: never[]
): Promise<SimulationReport<T["state"], T["property"]>> {
  refuseStray(stray, { owner: "simulate" });
  return (await import("./simulate/simulate.ts")).takeWalks(subject, options);
}

/** Runs real code along every transition of its model, and reports the shortest divergence that it can find. */
export async function checkImplementation<T extends ModelTypes>(
  subject: Checkable<T>,
  driver: NoInfer<Driver<T["state"]>>,
  options?: NoInfer<ImplementationOptions<T>>,
  ...stray: never[]
): Promise<ImplementationReport<T["state"]>> {
  refuseStray(stray, { owner: "checkImplementation" });
  return (await import("./testing/implementation.ts")).driveImplementation(subject, driver, options);
}

/** Checks that a recorded log of actions is a behaviour of the model, and names the first line that is not. */
export async function checkLog<T extends ModelTypes>(
  subject: Checkable<T>,
  log: Log,
  options?: NoInfer<LogOptions<T>>,
  ...stray: never[]
): Promise<LogReport<T["state"]>> {
  refuseStray(stray, { owner: "checkLog" });
  return (await import("./testing/log.ts")).followLog(subject, log, options);
}
