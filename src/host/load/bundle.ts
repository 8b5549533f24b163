import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { dirname, extname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import {
  type BuildFailure,
  type BuildOptions,
  build,
  type Loader,
  type Message,
  type Plugin,
  transform,
} from "esbuild";
import { RmcError } from "../../base/errors.ts";
import type { ModelSource } from "../../model/family.ts";
import { packagePath } from "../package.ts";

const HERE = packagePath();
/** rmc is an ES module, so `require("rmc")` goes through a stand-in in this namespace, which imports it. */
const REQUIRED = "required-rmc";
const SOURCE_FILE = /\.[cm]?[jt]sx?$/;
const INSTALLED_SCRIPT = /[\\/]node_modules[\\/].*\.([cm]?js|node)$/;

/** Follows imports as Node does: with no "module" condition or field. */
export const AS_NODE = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: `node${process.versions.node}`,
  conditions: [],
  mainFields: ["main"],
  logLevel: "silent",
} satisfies BuildOptions;

export interface Bundle {
  readonly code: string;
  /** Of the user's files alone, so it is the same in any folder and on any machine. */
  readonly digest: string;
  readonly sourceMap: NonNullable<ModelSource["sourceMap"]>;
}

/**
 * Joins a user's own files into one module with a source map. Installed packages stay outside it, under absolute
 * paths, and `rmc` is the copy that is running.
 */
export async function bundleModel(entry: string): Promise<Bundle> {
  const folder = dirname(entry);
  try {
    const { outputFiles, metafile } = await build({
      entryPoints: [entry],
      absWorkingDir: folder,
      outfile: join(folder, "bundle.mjs"),
      write: false,
      metafile: true,
      ...AS_NODE,
      sourcemap: "external",
      sourcesContent: false,
      banner: { js: `const require = (await import("node:module")).createRequire(${JSON.stringify(entry)});` },
      plugins: [packages, ownLocation],
    });
    const files = Object.keys(metafile.inputs).filter((file) => !file.startsWith(`${REQUIRED}:`));
    const inputs = await Promise.all(files.map((file) => readFile(resolve(folder, file), "utf8")));
    const [map, code] = [".map", ".mjs"].map((end) => outputFiles.find(({ path }) => path.endsWith(end))?.text ?? "");
    // Without a short name, each frame of a stack would quote all of the bundle's URL.
    const name = `rmc-bundle-${hashOf([entry, code, map]).slice(0, 16)}`;
    return { code: `${code}\n//# sourceURL=${name}`, digest: hashOf(inputs), sourceMap: { name, folder, json: map } };
  } catch (error) {
    const [first] = (error as BuildFailure).errors ?? [];
    throw first ? new RmcError("bad-model-file", `${first.text}\n    at ${placeOf(first, entry)}`) : error;
  }
}

function hashOf(texts: readonly string[]): string {
  return createHash("sha256").update(JSON.stringify(texts)).digest("hex");
}

function placeOf({ location }: Message, entry: string): string {
  return location ? `${resolve(dirname(entry), location.file)}:${location.line}:${location.column + 1}` : entry;
}

const packages: Plugin = {
  name: "packages",
  setup(esbuild) {
    esbuild.onResolve({ filter: /^[^.]/ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
      if (pluginData || isAbsolute(path) || isBuiltin(path)) return undefined;
      if (path.startsWith("file:")) return { path: fileURLToPath(path) };
      const isOurs = /^rmc(\/|$)/.test(path);
      // Immutable.js comes with rmc, so a model may use it where nothing is installed.
      const folders = isOurs ? [HERE] : path === "immutable" ? [resolveDir, HERE] : [resolveDir];
      for (const folder of folders) {
        const found = await esbuild.resolve(path, {
          kind: isOurs ? "import-statement" : kind,
          importer: folder === HERE ? undefined : importer,
          resolveDir: folder,
          pluginData: true,
        });
        if (found.errors.length > 0) continue;
        // A path alias or a workspace package is the user's own code, and may be TypeScript.
        if (!isOurs && !INSTALLED_SCRIPT.test(found.path)) return { path: found.path };
        if (isOurs && kind === "require-call") return { path, namespace: REQUIRED };
        return { path: kind === "require-call" ? found.path : pathToFileURL(found.path).href, external: true };
      }
      return undefined;
    });
    esbuild.onLoad({ filter: /./, namespace: REQUIRED }, ({ path }) => ({
      contents: `export * from ${JSON.stringify(path)};`,
    }));
  },
};

/** Keeps `import.meta.url` and its kin true for each file, so that a model can read data that lies beside it. */
const ownLocation: Plugin = {
  name: "own-location",
  setup(esbuild) {
    esbuild.onLoad({ filter: SOURCE_FILE }, async ({ path }) => {
      const text = await readFile(path, "utf8");
      if (!/import\.meta\.|__dirname|__filename/.test(text)) return undefined;
      const [file, folder] = [JSON.stringify(path), JSON.stringify(dirname(path))];
      const { code } = await transform(text, {
        loader: extname(path).replace(/^\.[cm]?/, "") as Loader,
        sourcefile: path,
        sourcemap: "inline",
        define: {
          "import.meta.url": JSON.stringify(pathToFileURL(path).href),
          "import.meta.filename": file,
          "import.meta.dirname": folder,
          __filename: file,
          __dirname: folder,
        },
        // If it does not parse, the bundler reads the file itself and reports the place.
      }).catch(() => ({ code: undefined }));
      return code === undefined ? undefined : { contents: code, loader: "js" };
    });
  },
};
