// Which imports stay out of an application's bundle, for each life to answer.
import type * as esbuild from "esbuild";
import { show } from "../../../base/show.ts";
import { installedPackageOf, isEsModule } from "../../load/installed.ts";
import { pathOf } from "../../load/modules.ts";

/** In the bundle's imports, these go before one of `modules`, a CommonJS file, and what was not found. */
export const [STAND_IN, FILE, MISSING] = ["rmc-module:", "rmc-file:", "rmc-missing:"];
/** Goes after `MISSING` if the importer is a package, to which the import may be optional. */
export const OPTIONAL = "?";

/** The path of a stand-in that is a file, and not a function. */
function fileOfStandIn(standIn: unknown): string | undefined {
  return standIn instanceof URL ? pathOf(standIn.href) : undefined;
}

/**
 * A name that leads to one of the user's files also stands for every other way to import that file. A stand-in that is
 * a file is part of the bundle, and may import what it replaces.
 */
export function standInsPlugin(modules: Readonly<Record<string, unknown>>, folders: readonly string[]): esbuild.Plugin {
  const names = Object.keys(modules);
  const setup = (build: esbuild.PluginBuild): void => {
    const nameOfFile = new Map<string, string>();
    const fileOf = async (path: string, resolveDir: string): Promise<string> =>
      (await build.resolve(path, { kind: "import-statement", resolveDir, pluginData: true })).path;
    build.onStart(async () => {
      for (const name of names) {
        const file = (await Promise.all(folders.map((folder) => fileOf(name, folder)))).find(Boolean);
        if (file && file !== name && !installedPackageOf(file)) nameOfFile.set(file, name);
      }
    });
    build.onResolve({ filter: /./ }, async ({ path, resolveDir, importer, pluginData }) => {
      if (pluginData === true) return undefined;
      const isOwn = !installedPackageOf(importer);
      const byFile = isOwn && nameOfFile.size > 0 ? nameOfFile.get(await fileOf(path, resolveDir)) : undefined;
      const name = byFile ?? (names.includes(path) && (isOwn || !path.startsWith(".")) ? path : undefined);
      if (name === undefined) return undefined;
      const file = fileOfStandIn(modules[name]);
      if (file === undefined) return { path: STAND_IN + name, external: true };
      const found = await fileOf(file, resolveDir);
      if (!found)
        return { errors: [{ text: `The stand-in for ${show(name)} in \`modules\`, ${file}, was not found` }] };
      return found === importer ? undefined : { path: found, pluginData: true };
    });
  };
  return { name: "stand-ins", setup };
}

export const COMMONJS_APART: esbuild.Plugin = {
  name: "commonjs-apart",
  setup(build) {
    const known = new Map<string, boolean>();
    build.onResolve({ filter: new RegExp(`^${FILE}`) }, ({ path }) => ({ path, external: true }));
    build.onLoad({ filter: /node_modules.*\.(c?js|node)$/, namespace: "file" }, ({ path }) =>
      isEsModule(path, known) && !path.endsWith(".node")
        ? undefined
        : { contents: `module.exports = require(${JSON.stringify(FILE + path)});`, loader: "js" },
    );
  },
};
