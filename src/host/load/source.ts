import { RmcError } from "../../base/errors.ts";
import { type Checkable, type FamilyInfo, isCheckable, type ModelSource } from "../../model/family.ts";
import { importWatched } from "../../model/purity/chance.ts";
import { type Exports, IS_COMMONJS, importModule, pathOf, runScript } from "./modules.ts";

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
  const { url, export: name = "default", args, script } = source;
  if (isBuiltIn(source)) return catalog.builtIn(url.slice(BUILT_IN.length), args);
  const load = (): Promise<Exports> => (script ? runScript(script, url) : importModule(url, true));
  const exported = (await importWatched(load))[name];
  const subject: unknown = args && typeof exported === "function" ? exported(...args) : exported;
  if (isCheckable(subject)) return subject;
  throw new RmcError("not-a-model", `The ${name} export of ${url} is not a model, a system or a family.`);
}

/** What a worker thread can import a family from. Gives nothing if its source names some other model. */
export async function sourceForWorkers(
  family: Checkable,
  source: ModelSource,
  catalog: Catalog,
): Promise<ModelSource | undefined> {
  try {
    // One with `args` or a `digest` was made from its source.
    if (!source.args && !source.digest && (await importSource(source, catalog)) !== family) return undefined;
    if (!IS_COMMONJS || source.script || isBuiltIn(source)) return source;
    // Workers run the ES build, which the module's own `require("rmc")` would not give it.
    const { bundledSource } = await import("./node-script.ts");
    return { ...source, ...(await bundledSource(pathOf(source.url))) };
  } catch {
    return undefined;
  }
}
