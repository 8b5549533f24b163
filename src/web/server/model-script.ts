// Bundles the model that `rmc ui` was given, so that the page and its workers can run it.
import { basename, dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { RmcError } from "../../base/errors.ts";
import { type Bundle, bundle, standIn } from "../../host/load/bundle.ts";
import { callsIn } from "../../host/load/call-sites.ts";
import { edited, link } from "../../host/load/link.ts";
import { importModule } from "../../host/load/modules.ts";
import { packagePath } from "../../host/package.ts";
import type { ModelSource } from "../../model/family.ts";
import { USER_SCRIPT } from "../../model/model-error.ts";
import type { Playback } from "../playback.ts";
import type { SiteModel } from "../site-model.ts";
import { asFunction } from "./script.ts";
import { nodeMarks, nodeUseIn, placesIn, startProblem, withoutMarks } from "./user-code.ts";

const ADDITION = /^(action|invariant|reachable|deadlockFree|eventually|alwaysEventually|eventuallyAlways|leadsTo)$/;
const ADVICE =
  'The page runs the model itself, so the model cannot use Node\'s modules or globals. Make a setting a parameter of a family, or use "rmc step".';

/** The text of a script that declares `rmcModel`. */
export async function modelScript(source: ModelSource, about: Omit<SiteModel, "family">): Promise<string> {
  const { url, file, args = [] } = source;
  const data = (value: unknown): string => `JSON.parse(${JSON.stringify(JSON.stringify(value))})`;
  const family = about.playback
    ? 'import { model } from "rmc"; const family = model({ state: {}, init: {} });'
    : file
      ? `import family from ${JSON.stringify(file)};`
      : `import { builtIn } from "rmc"; const family = await builtIn(${data(url.replace("rmc:", ""))}, ${data(args)});`;
  const folder = file ? dirname(file) : packagePath();
  const refuse = (problem: string, place = url): RmcError =>
    new RmcError("not-for-browser", `The model cannot run in a browser: ${problem} (${place})\n${ADVICE}`);
  // rmc's own code is most of the script, and needs neither its names nor marks, so it is bundled apart.
  const entry = packagePath("dist/esm/browser.js");
  const names = Object.keys(await importModule(pathToFileURL(entry).href, false));
  const options = asFunction("rmcLibrary");
  const library = await bundle({
    contents: `import * as rmc from ${JSON.stringify(entry)}; rmcResult = rmc;`,
    folder,
    options: { ...options, keepNames: false },
    refuse,
  });
  const bundled = await bundle({
    contents: `${family} rmcResult = { ...${data(about)}, family };`,
    folder,
    options: { platform: options.platform, define: { ...options.define, ...nodeMarks() } },
    redirect: ({ specifier }) =>
      specifier === "rmc" ? standIn("rmc", `export const { ${names} } = rmcOwn;`) : undefined,
    refuse,
  });
  const use = nodeUseIn(bundled, folder);
  if (use) throw refuse(`it uses Node's ${use.name}`, use.place);
  const linked = await link({ code: withoutMarks(markThrownAway(bundled, folder)), map: bundled.map }, folder);
  // A script of its own has the same name and lines in the page and in a worker, so `userLine` can look them up.
  const own = JSON.stringify(`${linked.code}\n//# sourceURL=${USER_SCRIPT}`);
  const script = `async function rmcModel() {
${library.code}
globalThis.rmcOwn = await rmcLibrary();
globalThis.rmcPlaces = ${data(placesIn(linked, folder))};
return (0, eval)(${own})(undefined, undefined, {});
}`;
  const problem = file && (await startProblem(script));
  if (problem) throw refuse(problem, file);
  return script;
}

/** The same for a scenario, which the page only plays. */
export function playbackScript(name: string, playback: Playback): Promise<string> {
  return modelScript({ url: "rmc:scenario" }, { name, configuration: {}, playback });
}

/** A fault that is switched on in the page may reach a line that throws a model away, and no source is there to read. */
function markThrownAway(bundled: Bundle, folder: string): string {
  const marks = callsIn(bundled, folder)
    .filter(
      ({ method = "", result, from }) =>
        result === "thrown away" && ADDITION.test(method) && !from.file.includes("node_modules"),
    )
    .map(({ from: { file, line, column }, end }) => {
      const place = JSON.stringify(`${basename(file)}:${line}:${column}`);
      return [end, end, `?.thrownAwayAt?.(${place})`] as const;
    });
  return edited(bundled.code, marks);
}
