import type { Checkable, FamilyInfo } from "../../model/family.ts";
import { loadModel } from "../../node/load.ts";

/** Loads a built-in model, a model file or a workflow file. */
export async function openModel(name: string): Promise<Checkable & FamilyInfo> {
  if (!/\.(ya?ml|json)$/i.test(name)) return loadModel(name);
  return (await import("../../workflow/load.ts")).loadWorkflowModel(name);
}
