// Bundles the model that `rmc ui` was given, so that the page and its workers can run it.
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type BuildFailure, build, type Plugin } from "esbuild";
import { RmcError } from "../../base/errors.ts";
import { callsIn } from "../../host/load/call-sites.ts";
import { packagePath } from "../../host/package.ts";
import type { ModelSource } from "../../model/family.ts";
import type { SiteModel } from "../site-model.ts";
import { asFunction } from "./script.ts";

const here = packagePath("dist");

/** A model need not sit in a project that has rmc or Immutable.js installed. */
const ownPackages: Plugin = {
  name: "own-packages",
  setup(bundler) {
    bundler.onResolve({ filter: /^rmc$/ }, () => ({ path: join(here, "esm/browser.js") }));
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
      if (path.includes("node_modules") || path.startsWith(here)) return undefined;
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
  const { url, file, args = [] } = source;
  const data = (value: unknown): string => `JSON.parse(${JSON.stringify(JSON.stringify(value))})`;
  const family = file
    ? `import family from ${JSON.stringify(file)};`
    : `import { builtIn } from "rmc"; const family = await builtIn(${data(url.replace("rmc:", ""))}, ${data(args)});`;
  const contents = `${family} rmcResult = { ...${data(about)}, family };`;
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
