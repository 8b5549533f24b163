import { statSync } from "node:fs";
import { extname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { RmcError, unknownChoice } from "../../base/errors.ts";
import { asFamily } from "../../model/configure.ts";
import type { Checkable, FamilyInfo } from "../../model/family.ts";
import type { Catalog } from "./source.ts";

/** Loads a built-in model by its name, or a file by its path or URL, as a family. One with a schema runs on workers. */
export async function loadFrom(catalog: Catalog, name: string | URL): Promise<Checkable & FamilyInfo> {
  const given = String(name);
  if (catalog.names.includes(given)) return asFamily(await catalog.builtIn(given));
  const path = given.startsWith("file:") ? fileURLToPath(given) : resolve(given);
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    if (extname(given) === "" && !/[\\/]/.test(given)) throw unknownChoice("model", given, catalog.names);
    throw new RmcError("no-such-file", `There is no file at ${path}.`);
  }
  if (/\.(ya?ml|json)$/i.test(path)) return catalog.loadWorkflow(path);
  return (await import("./model-file.ts")).importModelFile(path);
}
