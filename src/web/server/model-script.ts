// Bundles the model that `rmc ui` was given, so that the page and its workers can run it.
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type BuildFailure, build, type Plugin } from "esbuild";
import { RmcError } from "../../base/errors.ts";
import type { ModelSource } from "../../model/family.ts";
import { callsIn } from "../../host/load/call-sites.ts";
import type { SessionOptions } from "../../tools/session/session.ts";
import type { PicturedModel } from "../../tools/session/subject.ts";
import { asFunction } from "./script.ts";

/** What `rmcModel()` gives in the page. */
export interface SiteModel extends PicturedModel {
  readonly name: string;
  /** What the page opens with, unless its address says otherwise. */
  readonly configuration: SessionOptions;
}

const here = fileURLToPath(new URL(".", import.meta.url));

/** A model need not sit in a project that has rmc or Immutable.js installed. */
const ownPackages: Plugin = {
  name: "own-packages",
  setup(bundler) {
    bundler.onResolve({ filter: /^rmc$/ }, () => ({ path: fileURLToPath(new URL("library.js", import.meta.url)) }));
    bundler.onResolve({ filter: /^immutable$/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData === ownPackages) return undefined;
      const from = (folder: string) => bundler.resolve(path, { kind, resolveDir: folder, pluginData: ownPackages });
      const theirs = await from(resolveDir);
      return theirs.errors.length === 0 ? theirs : from(here);
    });
  },
};

const ADDITIONS = "action invariant reachable deadlockFree eventually alwaysEventually eventuallyAlways leadsTo".split(
  " ",
);

/** A fault that is switched on in the page may reach a line that throws a model away, and no source is there to read. */
const markThrownAway: Plugin = {
  name: "mark-thrown-away",
  setup(bundler) {
    bundler.onLoad({ filter: /\.[cm]?[jt]sx?$/ }, async ({ path }) => {
      if (path.includes("node_modules") || path.startsWith(join(here, "../.."))) return undefined;
      const text = await readFile(path, "utf8");
      if (!ADDITIONS.some((method) => text.includes(`.${method}`))) return undefined;
      const { code, calls } = callsIn(text, path);
      const marked = calls.filter(({ method = "", result }) => result === "thrown away" && ADDITIONS.includes(method));
      if (marked.length === 0) return undefined;
      let contents = code;
      for (const { from, end } of marked.reverse()) {
        const place = JSON.stringify([basename(path), ...from].join(":"));
        contents = `${contents.slice(0, end)}?.thrownAwayAt?.(${place})${contents.slice(end)}`;
      }
      return { contents, loader: "js" };
    });
  },
};

/** The text of a script that declares `rmcModel`. */
export async function modelScript(source: ModelSource, about: Omit<SiteModel, "family">): Promise<string> {
  const { url, export: name = "default", args } = source;
  const data = (value: unknown): string => `JSON.parse(${JSON.stringify(JSON.stringify(value))})`;
  const contents = `
    import { ${JSON.stringify(name)} as exported } from ${JSON.stringify(fileURLToPath(url))};
    rmcResult = { ...${data(about)}, family: ${args ? `exported(...${data(args)})` : "exported"} };`;
  try {
    const { outputFiles = [] } = await build({
      ...asFunction("rmcModel"),
      stdin: { contents, resolveDir: here },
      plugins: [ownPackages, markThrownAway],
      write: false,
      logLevel: "silent",
    });
    return outputFiles[0].text;
  } catch (error) {
    const [first] = (error as Partial<BuildFailure>).errors ?? [];
    if (first === undefined) throw error;
    const where = first.location ? ` (${first.location.file}:${first.location.line})` : "";
    const advice = 'The page runs the model itself, so the model cannot use Node\'s modules. "rmc step" can.';
    throw new RmcError("not-for-browser", `The model cannot run in a browser: ${first.text}${where}\n${advice}`);
  }
}
