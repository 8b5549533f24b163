// Hands the host the built-in models and the reader of workflow files.

import { BUILT_IN_NAMES, builtIn } from "../../models/index.ts";
import { refuseStray } from "../base/options.ts";
import { type CheckOptions, checkFrom } from "../host/check.ts";
import { loadFrom } from "../host/load/load.ts";
import type { Catalog } from "../host/load/source.ts";
import { releaseAddressSpace } from "../host/memory.ts";
import type { Checkable, FamilyInfo, ModelTypes } from "../model/family.ts";
import type { Report } from "../results/reports.ts";

export const catalog: Catalog = {
  names: BUILT_IN_NAMES,
  builtIn,
  loadWorkflow: async (path) => (await import("./workflow/load.ts")).loadWorkflowModel(path),
};

/** Loads a built-in model by its name, or a file by its path or URL, as a family. */
export function loadModel(name: string | URL): Promise<Checkable & FamilyInfo> {
  return loadFrom(catalog, name);
}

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
  return checkFrom(catalog, subject, options).finally(releaseAddressSpace);
}
