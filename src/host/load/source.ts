import { RmcError } from "../../base/errors.ts";
import type { Checkable, FamilyInfo, ModelSource } from "../../model/family.ts";
import { isCheckable } from "../../model/family.ts";
import { importWatched } from "../../model/purity/chance.ts";
import { mapStacks } from "./stacks.ts";

/** What a host is handed, so that it need know no model itself. */
export interface Catalog {
  /** The names of the built-in models that a user may give. */
  readonly names: readonly string[];
  /** The model whose source has the URL `rmc:` and this name. */
  builtIn(name: string, args?: readonly unknown[]): Promise<Checkable>;
  loadWorkflow(path: string): Promise<Checkable & FamilyInfo>;
}

const BUILT_IN = "rmc:";

export function isBuiltIn(source: ModelSource | undefined): boolean {
  return source?.url.startsWith(BUILT_IN) ?? false;
}

/** Imports the model that a source names. */
export async function importSource(source: ModelSource, catalog: Catalog): Promise<Checkable> {
  const { url, export: name = "default", args } = source;
  if (isBuiltIn(source)) return catalog.builtIn(url.slice(BUILT_IN.length), args);
  if (source.sourceMap) mapStacks(url, source.sourceMap);
  const exported: unknown = (await importWatched(url))[name];
  const subject: unknown = args && typeof exported === "function" ? exported(...args) : exported;
  if (isCheckable(subject)) return subject;
  throw new RmcError("not-a-model", `The ${name} export of ${url} is not a model, a system or a family.`);
}

/** Whether importing a source gives this very family. One with `args` or a `digest` was made from its source. */
export async function isSourceOf(family: Checkable, source: ModelSource, catalog: Catalog): Promise<boolean> {
  if (source.args || source.digest) return true;
  return (await importSource(source, catalog).catch(() => undefined)) === family;
}
