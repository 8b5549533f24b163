import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { type OnResolveResult, stop } from "esbuild";
import { RmcError } from "../../../base/errors.ts";
import { type BareImport, bundle } from "../../../host/load/bundle.ts";
import { COMPILED } from "../../../host/load/tsconfig.ts";
import { packageManifest, packagePath } from "../../../host/package.ts";

/**
 * Joins an adapter and the parts of rmc that it imports into one file. Packages stay outside it, and are pointed at
 * the project's copies, so the framework runs as installed. Gives the packages that could not be found.
 */
export async function bundleAdapter(entry: string, project: string, outfile: string): Promise<string[]> {
  const missing = new Set<string>();
  const redirect = ({ specifier, name, kind, file }: BareImport): OnResolveResult | undefined => {
    if (name === "rmc" || name.startsWith("#") || COMPILED.test(file ?? "")) return undefined;
    // A dynamic import may never run, as with the driver of a store that was not chosen.
    if (!file && kind === "import-statement") missing.add(name);
    return { path: file ? pathToFileURL(file).href : specifier, external: true };
  };
  const { code } = await bundle({
    contents: `import ${JSON.stringify(entry)};`,
    folder: dirname(outfile),
    options: { sourcemap: "inline", define: { "import.meta.url": JSON.stringify(pathToFileURL(entry).href) } },
    searchPath: (name, importer) => searchPath(importer, project, Object.hasOwn(packageManifest().dependencies, name)),
    redirect,
    refuse: (problem, place = entry) => new RmcError("bad-adapter", `${place}: ${problem}`),
  }).finally(stop);
  writeFileSync(outfile, code);
  return [...missing];
}

/** Where to look for a package. A framework that happens to sit beside rmc must not stand in for the project's. */
function searchPath(importer: string, project: string, isOurDependency: boolean): string[] {
  const isIn = (folder: string) => `${importer}/`.startsWith(packagePath(folder, "/"));
  if (isIn("dist")) return isOurDependency ? [importer] : [project];
  return isIn("adapters") && !isOurDependency ? [project] : [project, importer];
}
