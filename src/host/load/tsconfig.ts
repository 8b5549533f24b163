// esbuild compiles a file with the nearest tsconfig.json. This covers the files for which that is not the right one.
import { statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, extname, join, resolve } from "node:path";
import { type Loader, type OnLoadResult, type TransformFailure, type TransformOptions, transform } from "esbuild";
import { createFilesMatcher, createPathsMatcher, getTsconfig, parseTsconfig, type TsConfigResult } from "get-tsconfig";
import { messageOf, RmcError } from "../../base/errors.ts";

export type CompilerOptions = NonNullable<TsConfigResult["config"]["compilerOptions"]>;

interface Tsconfig {
  readonly options: CompilerOptions;
  /** Whether the nearest tsconfig.json only refers to it. */
  readonly isReferenced: boolean;
  /** The paths that an import may stand for, beyond those that esbuild tries. */
  readonly aliases?: ((specifier: string) => string[]) | null;
}

/** The files whose meaning depends on a tsconfig. */
export const COMPILED = /\.([cm]?ts|[jt]sx)$/;

/** As in an editor, that is the nearest one, unless it leaves the file to a project that it refers to. */
export function tsconfigOf(file: string, cache: Map<string, string>): Tsconfig {
  try {
    const nearest = /[\\/]node_modules[\\/]/.test(file) ? null : getTsconfig(dirname(file), undefined, cache);
    const own = nearest?.config.references ? (projectOf(file, nearest, cache) ?? nearest) : nearest;
    const options = own?.config.compilerOptions ?? {};
    if (!own || own === nearest) return { options, isReferenced: false };
    return { options, isReferenced: true, aliases: createPathsMatcher(own) };
  } catch (error) {
    throw new RmcError("bad-model-file", `Cannot read the tsconfig of ${file}: ${messageOf(error)}`);
  }
}

/** For each file that is compiled, the options that can change what its code does. */
export function meaningsOf(files: readonly string[]): string[] {
  const cache = new Map<string, string>();
  return files
    .filter((file) => COMPILED.test(file))
    .map((file) => {
      const { options } = tsconfigOf(file, cache);
      const { target, useDefineForClassFields = target === undefined, experimentalDecorators = false } = options;
      const jsx = file.endsWith("x") && Object.entries(options).filter(([name]) => name.startsWith("jsx"));
      const isVerbatim = options.verbatimModuleSyntax ?? false;
      return JSON.stringify([useDefineForClassFields, experimentalDecorators, isVerbatim, jsx]);
    });
}

function projectOf(file: string, root: TsConfigResult, cache: Map<string, string>): TsConfigResult | undefined {
  const projects = new Map([[root.path, root]]);
  // The loop also visits what it adds.
  for (const project of projects.values()) {
    if (createFilesMatcher(project, true)(file)) return project;
    for (const reference of project.config.references ?? []) {
      const given = resolve(dirname(project.path), reference.path);
      const path = statSync(given).isDirectory() ? join(given, "tsconfig.json") : given;
      projects.set(path, { path, config: parseTsconfig(path, cache) });
    }
  }
  return undefined;
}

/** Compiles a file ahead of the bundler, to code that means the same under any other tsconfig. */
export async function compile(path: string, options: CompilerOptions, base: TransformOptions): Promise<OnLoadResult> {
  // Only in TypeScript may a file re-export a type as if it were a value, and these two options forbid that.
  const isIsolated = options.isolatedModules || options.verbatimModuleSyntax;
  return transform(await readFile(path), {
    ...base,
    loader: extname(path).replace(/^\.[cm]?/, "") as Loader,
    tsconfigRaw: JSON.stringify({ compilerOptions: options }),
    supported: isIsolated ? {} : { "class-field": false, "class-static-field": false },
    sourcefile: path,
    sourcemap: "inline",
  }).then(
    ({ code }) => ({ contents: code, loader: isIsolated ? "js" : "ts" }),
    ({ errors }: TransformFailure) => ({ errors }),
  );
}
