// The library's tools. Each loads its code when first called, so that importing rmc stays quick.

import { refuseStray } from "../base/options.ts";
import type { Checkable, ModelTypes } from "../model/family.ts";
import type { ImplementationReport, LogReport, SimulationReport } from "../results/reports.ts";
import { underStrict } from "../results/warnings.ts";
import { check } from "./catalog.ts";
import type { SimulateOptions } from "./simulate/simulate.ts";
import type { Driver } from "./testing/driver.ts";
import type { ImplementationOptions } from "./testing/implementation.ts";
import type { Log, LogOptions } from "./testing/log.ts";
import type { VerifyOptions } from "./workflow/options.ts";
import type { WorkflowReport } from "./workflow/report.ts";
import type { StateMachineInput, WorkflowInput } from "./workflow/schema.ts";
import type { Searcher } from "./workflow/verify.ts";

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

/** Checks a workflow or a state machine, given as the path of a YAML or JSON file or as the same data. */
export async function verify(
  workflow: string | URL | WorkflowInput | StateMachineInput,
  options: VerifyOptions = {},
  ...stray: never[]
): Promise<WorkflowReport> {
  refuseStray(stray, { owner: "verify" });
  (await import("./workflow/options.ts")).checkVerifyOptions(options);
  const { strict, ...rest } = options;
  const search: Searcher = (family, given) => check<ModelTypes>(family, given);
  return underStrict(await (await import("./workflow/verify.ts")).verifyWorkflow(workflow, rest, search), strict);
}
