// The profiles that come with rmc. scripts/frameworks.mjs writes them from the runs in docs/results.
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { RmcError, unknownChoice } from "../../base/errors.ts";
import { packagePath } from "../../host/package.ts";
import { spelt } from "./values.ts";

const LOOKS_LIKE_PATH = /[\\/]|\.(json|ya?ml)$/i;

export async function shippedProfiles(): Promise<string[]> {
  const files = await readdir(packagePath("profiles"));
  return files.flatMap((file) => (file.endsWith(".json") ? basename(file, ".json") : [])).sort();
}

/** The file that `--runtime` means. A file wins over a shipped name, but a folder, such as `mastra/`, does not. */
export async function findProfile(nameOrFile: string): Promise<string> {
  if (LOOKS_LIKE_PATH.test(nameOrFile)) return nameOrFile;
  const existing = await stat(nameOrFile).catch(() => undefined);
  if (existing && !existing.isDirectory()) return nameOrFile;
  const names = await shippedProfiles();
  const name = spelt(nameOrFile, names);
  if (name !== undefined) return join(packagePath("profiles"), `${name}.json`);
  const { code, message } = unknownChoice("value", nameOrFile.slice(0, 80), names, { noun: "runtime" });
  throw new RmcError(code, `${message}\nOr give the path of a file from: rmc conform ADAPTER --profile FILE`);
}

/** The name of a shipped profile, by whatever path it was reached. Any other file has none. */
export async function shippedName(file: string): Promise<string | undefined> {
  // A pipe has no real path.
  const real = await realpath(file).catch(() => file);
  return dirname(real) === packagePath("profiles") ? basename(real, ".json") : undefined;
}
