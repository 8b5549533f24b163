import { realpathSync } from "node:fs";
import { extname, parse } from "node:path";
import { RmcError } from "../../base/errors.ts";
import { show } from "../../base/show.ts";
import { asFamily } from "../../model/configure.ts";
import { type Checkable, type FamilyInfo, isCheckable } from "../../model/family.ts";
import { ModelError, thrownBy } from "../../model/model-error.ts";
import { importWatched } from "../../model/purity/chance.ts";
import { readerOf } from "../../model/strict-reads.ts";
import { type Exports, runScript } from "./modules.ts";
import { bundledSource } from "./node-script.ts";

const EXTENSIONS = [".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx"];

/** Imports the default export of a user's file, as a family that workers can import too. Nothing is written to disk. */
export async function importModelFile(path: string): Promise<Checkable & FamilyInfo> {
  if (!EXTENSIONS.includes(extname(path).toLowerCase())) {
    throw new RmcError("not-a-model", `${path} is not a model: expected a .ts, .js or .mjs file.`);
  }
  const source = await bundledSource(realpathSync(path));
  const exports = await run(() => runScript(source.script, source.url), path, source.file);
  if (!isCheckable(exports.default)) throw notAModel(path, exports);
  return { ...asFamily(exports.default, parse(path).name), source };
}

async function run(load: () => Promise<Exports>, path: string, file: string): Promise<Exports> {
  // What the model imports may well draw a number for an id, but the model's own file does so to make the model.
  const refuseOwnDraw = (site: Error): void => {
    if (!readerOf(site)?.startsWith(`${file}:`)) return;
    const advice = "Give `init` a list of states, or make the choice a parameter or an `each`, so that all are tried.";
    throw new ModelError("nondeterministic", `The model depends on Math.random as it loads. ${advice}`, site);
  };
  try {
    return await importWatched(load, refuseOwnDraw);
  } catch (thrown) {
    if (thrown instanceof ModelError) throw thrown;
    if (thrown instanceof RmcError) throw new ModelError(thrown.code, thrown.message, thrown);
    throw thrownBy(`Loading ${path}`, thrown);
  }
}

function notAModel(path: string, exports: Exports): RmcError {
  const named = Object.keys(exports).find((name) => isCheckable(exports[name]));
  const problem = "default" in exports ? `has ${show(exports.default)} as its default export` : "has no default export";
  const advice = named
    ? `Add \`export default ${named};\`.`
    : "It must be a model, a system or a family, as in `export default model({ … })`.";
  return new RmcError("not-a-model", `${path} ${problem}. ${advice}`);
}
