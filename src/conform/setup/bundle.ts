import { readFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { isAbsolute, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type BuildFailure, build, type Plugin } from "esbuild";
import { RmcError } from "../../errors.ts";
import { PACKAGE_ROOT } from "./catalog.ts";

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
  }
  return [...missing];
}

function projectPackages(project: string, missing: Set<string>): Plugin {
  return {
    name: "project-packages",
    async setup(esbuild) {
      const manifest = JSON.parse(await readFile(join(PACKAGE_ROOT, "package.json"), "utf8")) as {
        exports: Record<string, string>;
      };
      esbuild.onResolve({ filter: /^[^.#]/ }, async ({ path, kind, resolveDir, pluginData }) => {
        if (pluginData || isAbsolute(path) || isBuiltin(path)) return undefined;
        const own = /^rmc(\/|$)/.test(path) ? manifest.exports[path.replace("rmc", ".")] : undefined;
        if (own) return { path: join(PACKAGE_ROOT, own) };
        for (const folder of [project, resolveDir]) {
          const found = await esbuild.resolve(path, { kind, resolveDir: folder, pluginData: true });
          if (found.errors.length === 0) return { path: pathToFileURL(found.path).href, external: true };
        }
        // A dynamic import may never run, as with the driver of a store that was not chosen.
        if (kind === "import-statement") missing.add(path.split("/", path.startsWith("@") ? 2 : 1).join("/"));
        return { path, external: true };
      });
    },
  };
}
