// The one bundler: for a model on Node, a model in the page, an adapter, and the list of what a model imports.
import { isBuiltin } from "node:module";
import { isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import {
  type BuildFailure,
  type BuildOptions,
  build,
  type ImportKind,
  type OnResolveResult,
  type Plugin,
} from "esbuild";
import { RmcError } from "../../base/errors.ts";
import { packagePath } from "../package.ts";
import { COMPILED, compile, tsconfigOf } from "./tsconfig.ts";

/** An import of a package or a path alias. */
export interface BareImport {
  readonly specifier: string;
  /** The package's name. */
  readonly name: string;
  readonly kind: ImportKind;
  readonly importer: string;
  /** Absent if it was not found. */
  readonly file?: string;
}

/** How one use of the bundler differs from the others. */
export interface Recipe {
  /** The text of the entry, and the folder that it is taken to be in. */
  readonly contents: string;
  readonly folder: string;
  readonly options?: BuildOptions;
  /** Where to look for a package other than rmc, given its name and the importer's folder. */
  readonly searchPath?: (name: string, folder: string) => string[];
  /** What to import instead. By default, the file goes into the bundle. */
  readonly redirect?: (found: BareImport) => OnResolveResult | undefined;
  /** The error for code that cannot be bundled. */
  readonly refuse: (problem: string, place?: string) => RmcError;
}

/** Code with its source map. */
export type Compiled = Readonly<Record<"code" | "map", string>>;

/** An ES module. The paths in its source map start from the recipe's folder. */
export interface Bundle extends Compiled {
  /** Each comes after those that it imports. */
  readonly files: readonly string[];
}

const LANGUAGE = { target: "es2023", keepNames: true, ignoreAnnotations: true, logLevel: "silent" } as const;
/** Node knows no "module" condition or field. */
const AS_NODE: BuildOptions = { platform: "node", conditions: [], mainFields: ["main"] };

/** Joins files into one module. Each compiles with its own tsconfig, and `rmc` is the package that is running. */
export async function bundle(recipe: Recipe): Promise<Bundle> {
  const { contents, folder, options = {}, refuse } = recipe;
  try {
    const { outputFiles, metafile } = await build({
      ...LANGUAGE,
      ...(options.platform === "browser" ? {} : AS_NODE),
      sourcemap: "external",
      sourcesContent: false,
      ...options,
      stdin: { contents, resolveDir: folder },
      absWorkingDir: folder,
      outfile: join(folder, "bundle.mjs"),
      bundle: true,
      format: "esm",
      write: false,
      metafile: true,
      plugins: [...(options.plugins ?? []), resolver(recipe)],
    });
    const [map, code] = [".map", ".mjs"].map((end) => outputFiles.find(({ path }) => path.endsWith(end))?.text ?? "");
    const files = Object.keys(metafile.inputs).filter((file) => !/^(<stdin>$|stand-in:)/.test(file));
    return { code, map, files: files.map((file) => resolve(folder, file)) };
  } catch (error) {
    const [first] = (error as BuildFailure).errors ?? [];
    if (!first || first.detail instanceof RmcError) throw first?.detail ?? error;
    const at = first.location;
    throw refuse(first.text, at ? `${resolve(folder, at.file)}:${at.line}:${at.column + 1}` : undefined);
  }
}

/** Redirects an import to a module with this text. */
export function standIn(name: string, text: string): OnResolveResult {
  return { path: name, namespace: "stand-in", pluginData: text };
}

/** Immutable.js comes with rmc, so a model may use it where nothing is installed. */
function besideImporter(name: string, folder: string): string[] {
  return name === "immutable" ? [folder, packagePath()] : [folder];
}

function resolver({ searchPath = besideImporter, redirect }: Recipe): Plugin {
  const cache = new Map<string, string>();
  return {
    name: "resolver",
    setup(esbuild) {
      esbuild.onResolve({ filter: /^[^.]/ }, async ({ path: specifier, kind, importer, resolveDir, pluginData }) => {
        if (pluginData || isAbsolute(specifier) || isBuiltin(specifier)) return undefined;
        if (specifier.startsWith("file:")) return { path: fileURLToPath(specifier), pluginData: true };
        const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
        const isOurs = name === "rmc";
        const aliases = isOurs || !isAbsolute(importer) ? [] : (tsconfigOf(importer, cache).aliases?.(specifier) ?? []);
        const folders = isOurs ? [packagePath()] : name.startsWith("#") ? [resolveDir] : searchPath(name, resolveDir);
        const tries = [...aliases.map((alias) => [alias, resolveDir]), ...folders.map((folder) => [specifier, folder])];
        for (const [path, folder] of tries) {
          const how = { kind: isOurs ? "import-statement" : kind, resolveDir: folder, pluginData: true } as const;
          const { path: file, errors } = await esbuild.resolve(path, how);
          if (errors.length > 0) continue;
          // esbuild applies no tsconfig to a path that a plugin gives it, so where it can, it finds the file itself.
          const own = path === specifier && folder === resolveDir ? undefined : { path: file, pluginData: true };
          return redirect?.({ specifier, name, kind, importer, file }) ?? own;
        }
        return redirect?.({ specifier, name, kind, importer });
      });
      esbuild.onLoad({ filter: /./, namespace: "stand-in" }, ({ pluginData }) => ({ contents: pluginData }));
      esbuild.onLoad({ filter: COMPILED, namespace: "file" }, ({ path, pluginData }) => {
        const { options, isReferenced } = tsconfigOf(path, cache);
        return pluginData || isReferenced ? compile(path, options, LANGUAGE) : undefined;
      });
    },
  };
}
