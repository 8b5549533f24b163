import { isBuiltin } from "node:module";
import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import { type BuildFailure, build, type Plugin, stop } from "esbuild";
import { RmcError } from "../../../base/errors.ts";
import { packageManifest, packagePath } from "../../../host/package.ts";

/**
 * Joins an adapter and the parts of rmc that it imports into one file. Packages stay outside it, and are pointed at
 * the project's copies, so the framework runs as installed. Gives the packages that could not be found.
 */
export async function bundle(entry: string, project: string, outfile: string): Promise<string[]> {
  const missing = new Set<string>();
  try {
    await build({
      entryPoints: [entry],
      outfile,
      bundle: true,
      format: "esm",
      platform: "node",
      // Resolve as Node does: no "module" condition or field.
      conditions: [],
      mainFields: ["main"],
      sourcemap: "inline",
      define: { "import.meta.url": JSON.stringify(pathToFileURL(entry).href) },
      logLevel: "silent",
      plugins: [projectPackages(project, missing)],
    });
  } catch (error) {
    const [first] = (error as BuildFailure).errors ?? [];
    if (!first) throw error;
    const where = first.location ? `${first.location.file}:${first.location.line}` : entry;
    throw new RmcError("bad-adapter", `${where}: ${first.text}`);
  } finally {
    await stop();
  }
  return [...missing];
}

/** Where to look for a package. A framework that happens to sit beside rmc must not stand in for the project's. */
function searchPath(importer: string, project: string, isOurDependency: boolean): string[] {
  const isIn = (folder: string) => `${importer}/`.startsWith(packagePath(folder, "/"));
  if (isIn("dist")) return isOurDependency ? [importer] : [project];
  return isIn("adapters") && !isOurDependency ? [project] : [project, importer];
}

function projectPackages(project: string, missing: Set<string>): Plugin {
  return {
    name: "project-packages",
    setup(esbuild) {
      esbuild.onResolve({ filter: /^[^.#]/ }, async ({ path, kind, resolveDir, pluginData }) => {
        if (pluginData || isAbsolute(path) || isBuiltin(path)) return undefined;
        if (/^rmc(\/|$)/.test(path))
          return esbuild.resolve(path, { kind, resolveDir: packagePath(), pluginData: true });
        const name = path.split("/", path.startsWith("@") ? 2 : 1).join("/");
        for (const folder of searchPath(resolveDir, project, Object.hasOwn(packageManifest().dependencies, name))) {
          const found = await esbuild.resolve(path, { kind, resolveDir: folder, pluginData: true });
          if (found.errors.length === 0) return { path: pathToFileURL(found.path).href, external: true };
        }
        // A dynamic import may never run, as with the driver of a store that was not chosen.
        if (kind === "import-statement") missing.add(name);
        return { path, external: true };
      });
    },
  };
}
