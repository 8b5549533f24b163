// An application's code, compiled once for all the lives of a check. Its own files and any ES modules are one bundle.
// A package's CommonJS files may work out what they require as they run, so each is compiled when it is first needed.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type * as esbuild from "esbuild";
import { show } from "../../../base/show.ts";
import { ModelError, userLine } from "../../../model/model-error.ts";
import type { Plan } from "../../../model/scenario/plan.ts";
import { installedPackageOf, isEsModule, originalOf } from "../../load/installed.ts";
import { type Exports, pathOf, valueOfScript } from "../../load/modules.ts";
import { mapStacks } from "../../load/stacks.ts";
import { ownRequire } from "../../package.ts";

/** In the bundle's imports, these go before one of `modules`, a CommonJS file, and what was not found. */
export const [STAND_IN, FILE, MISSING] = ["rmc-module:", "rmc-file:", "rmc-missing:"];
/** Goes after `MISSING` if the importer is a package, to which the import may be optional. */
export const OPTIONAL = "?";

export interface AppBundle {
  readonly entries: readonly string[];
  /** Gives a function for each entry, which evaluates it. */
  readonly run: (
    rmcImport: (id: string) => Promise<Exports>,
    require: (id: string) => unknown,
    module: object,
  ) => Promise<(() => Promise<Exports>)[]>;
}

export type CompiledFile = (...wrapper: [exports: unknown, require: unknown, module: object, string, string]) => void;

/** A life has evaluated a bundle that lacks a module which it now loads. It must be run again, with the new bundle. */
export class Outdated extends Error {}

export class Program {
  /** That of the scenario's file. */
  readonly folder: string;
  private readonly plan: Plan;
  private latest: AppBundle | undefined;
  private readonly files = new Map<string, CompiledFile>();
  private readonly paths = new Map<string, string | Error>();

  constructor(plan: Plan) {
    this.plan = plan;
    const file = userLine(plan.site)?.replace(/:\d+:\d+$/, "");
    this.folder = file ? dirname(file) : process.cwd();
  }

  /** One bundle holds every entry so far, so that two of them share the modules that both import. */
  async bundleWith(wanted: readonly string[]): Promise<AppBundle> {
    const known = this.latest?.entries ?? [];
    const entries = [...new Set([...known, ...wanted])];
    if (entries.length > known.length) this.latest = await this.bundleOf(entries);
    return this.latest as AppBundle;
  }

  resolve(id: string, from: string): string {
    const key = `${dirname(from)}\0${id}`;
    if (!this.paths.has(key)) {
      try {
        this.paths.set(key, createRequire(from).resolve(id));
      } catch (error) {
        this.paths.set(key, error as Error);
      }
    }
    const path = this.paths.get(key);
    if (typeof path === "string") return path;
    throw path;
  }

  compiled(file: string): CompiledFile {
    if (!this.files.has(file)) this.files.set(file, compileFile(file));
    return this.files.get(file) as CompiledFile;
  }

  private async bundleOf(entries: readonly string[]): Promise<AppBundle> {
    const [{ bundle, standIn }, { link }] = await Promise.all([
      import("../../load/bundle.ts"),
      import("../../load/link.ts"),
    ]);
    const { folder } = this;
    const bundled = await bundle({
      contents: `rmcResult = [${entries.map((entry) => `() => import(${JSON.stringify(entry)})`)}];`,
      folder,
      options: {
        ignoreAnnotations: false,
        define: {
          __filename: "import.meta.filename",
          __dirname: "import.meta.dirname",
          "import.meta.env": "process.env",
        },
        loader: { ".css": "empty" },
        plugins: [standIns(this.plan.modules ?? {}, [folder, ...entries.map(dirname)]), COMMONJS_APART],
      },
      // It is an error only if it is reached. An external `import` would be hoisted, and so always be reached.
      redirect: ({ specifier, file, importer, kind }) => {
        if (specifier.startsWith(MISSING)) return { path: specifier, external: true };
        if (file) return undefined;
        const isOwn = !installedPackageOf(originalOf(importer));
        if (!isOwn && kind === "dynamic-import") return { path: specifier, external: true };
        const id = `${MISSING}${isOwn ? "" : OPTIONAL}${specifier}`;
        return standIn(`node_modules/${id}`, `module.exports = require(${JSON.stringify(id)});`);
      },
      refuse: (problem, place) =>
        place?.includes("<stdin>")
          ? new ModelError("bad-model-file", `\`load\` failed: ${problem}.`, this.plan.site)
          : new ModelError("bad-model-file", `\`load\` failed: ${problem}.\n    at ${place}`),
    });
    const { code, map } = await link(bundled, folder);
    const name = `rmc-application-${createHash("sha256").update(`${folder}${code}${map}`).digest("hex").slice(0, 16)}`;
    mapStacks({ name, code, map: withOriginals(map, folder), folder });
    return { entries, run: valueOfScript(code, name) };
  }
}

/** So that a story points at the user's line, and not into a library that was copied among the user's files. */
function withOriginals(json: string, folder: string): string {
  const map: { sources: string[] } = JSON.parse(json);
  const sources = map.sources.map((source) =>
    encodeURIComponent(originalOf(resolve(folder, decodeURIComponent(source)))),
  );
  return JSON.stringify({ ...map, sources });
}

/** The path of a stand-in that is a file, and not a function. */
export function fileOfStandIn(standIn: unknown): string | undefined {
  return standIn instanceof URL ? pathOf(standIn.href) : undefined;
}

/**
 * A name that leads to one of the user's files also stands for every other way to import that file. A stand-in that is
 * a file is part of the bundle, and may import what it replaces.
 */
function standIns(modules: Readonly<Record<string, unknown>>, folders: readonly string[]): esbuild.Plugin {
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

const COMMONJS_APART: esbuild.Plugin = {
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

function compileFile(file: string): CompiledFile {
  const text = new TextDecoder().decode(readFileSync(file)).replace(/^#!/, "//");
  const wrap = (code: string): CompiledFile =>
    valueOfScript(`(function (exports, require, module, __filename, __dirname) {${code}\n})`, file);
  if (file.endsWith(".json")) return wrap(`module.exports = JSON.parse(${JSON.stringify(text)});`);
  try {
    if (!/\bimport\(/.test(text)) return wrap(text);
  } catch {
    // It has the syntax of an ES module.
  }
  const { code } = (ownRequire("esbuild") as typeof esbuild).transformSync(text, {
    format: "cjs",
    platform: "node",
    loader: /\.[cm]?ts$/.test(file) ? "ts" : "js",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": JSON.stringify(pathToFileURL(file)), "import.meta.dirname": "__dirname" },
    sourcefile: file,
    logLevel: "silent",
  });
  return wrap(code);
}
