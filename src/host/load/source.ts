import { RmcError } from "../../base/errors.ts";
import { importWatched } from "../../model/purity/chance.ts";
import { type Checkable, isCheckable, type ModelSource } from "../../model/family.ts";

/** Imports the model that a source names. */
export async function importSource({ url, export: name = "default", args }: ModelSource): Promise<Checkable> {
  const exported: unknown = (await importWatched(url))[name];
  const subject: unknown = args && typeof exported === "function" ? exported(...args) : exported;
  if (isCheckable(subject)) return subject;
  throw new RmcError("not-a-model", `The ${name} export of ${url} is not a model, a system or a family.`);
}

/** Whether importing a source gives this very family. One with `args` or a `digest` was made from its source. */
export async function isSourceOf(family: Checkable, source: ModelSource): Promise<boolean> {
  if (source.args || source.digest) return true;
  return (await importSource(source).catch(() => undefined)) === family;
}
