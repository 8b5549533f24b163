import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { packagePath, workerScript } from "../../../host/package.ts";

const ADAPTERS = packagePath("adapters");
export const PYTHON_ADAPTERS = join(ADAPTERS, "python");

export interface BuiltIn {
  file: string;
  /** The folder with the package.json and lockfile that `--install` uses. */
  pins?: string;
  /** The adapter that `--guard` runs instead. */
  guarded?: string;
}

/** The adapters that ship with rmc, by name. Adding one takes no change here. */
export function builtInAdapters(): Map<string, BuiltIn> {
  const adapters = new Map<string, BuiltIn>([["reference", { file: workerScript("reference") }]]);
  for (const name of namesIn(join(ADAPTERS, "pins"))) {
    const guarded = join(ADAPTERS, `${name}-guard.mjs`);
    const pins = join(ADAPTERS, "pins", name);
    adapters.set(name, { file: join(ADAPTERS, `${name}.mjs`), pins, ...(existsSync(guarded) && { guarded }) });
  }
  for (const file of namesIn(PYTHON_ADAPTERS)) {
    const name = /^([a-z]\w*)_adapter\.py$/.exec(file)?.[1].replaceAll("_", "-");
    // rmc_adapter.py is the helper that the others import.
    if (name && name !== "rmc") adapters.set(name, { file: join(PYTHON_ADAPTERS, file) });
  }
  return adapters;
}

function namesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => !name.startsWith(".")).sort();
}
