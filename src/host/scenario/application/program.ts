// An application's code, compiled once for all the lives of a check. Its own files and any ES modules are one bundle.
// A package's CommonJS files may work out what they require as they run, so each is compiled when it is first needed.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type * as esbuild from "esbuild";
import { ModelError, userLine } from "../../../model/model-error.ts";
import type { Plan } from "../../../model/scenario/plan.ts";
import { installedPackageOf, originalOf } from "../../load/installed.ts";
import { type Exports, valueOfScript } from "../../load/modules.ts";
import { mapStacks } from "../../load/stacks.ts";
import { ownRequire } from "../../package.ts";
import { COMMONJS_APART, MISSING, OPTIONAL, standInsPlugin } from "./plugins.ts";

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
        plugins: [standInsPlugin(this.plan.modules ?? {}, [folder, ...entries.map(dirname)]), COMMONJS_APART],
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
