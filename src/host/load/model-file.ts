import { realpathSync } from "node:fs";
import { extname, parse } from "node:path";
import { RmcError } from "../../base/errors.ts";
import { show } from "../../base/show.ts";
import { asFamily } from "../../model/configure.ts";
import { type Checkable, type FamilyInfo, isCheckable } from "../../model/family.ts";
import { ModelError, thrownBy } from "../../model/model-error.ts";
import { importWatched } from "../../model/purity/chance.ts";
import { readerOf } from "../../model/strict-reads.ts";
import { bundleModel } from "./bundle.ts";
import { mapStacks } from "./stacks.ts";

const EXTENSIONS = [".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx"];

/**
 * Imports the default export of a user's file, as a family that workers can import too. The bundle travels as a
 * `data:` URL, so nothing is written to disk, and every thread runs the same code even if the file is edited meanwhile.
 */
export async function importModelFile(path: string): Promise<Checkable & FamilyInfo> {
  if (!EXTENSIONS.includes(extname(path).toLowerCase())) {
    throw new RmcError("not-a-model", `${path} is not a model: expected a .ts, .js or .mjs file.`);
  }
  const file = realpathSync(path);
  const { code, digest, sourceMap } = await bundleModel(file);
  const url = `data:text/javascript;base64,${Buffer.from(code).toString("base64")}`;
  mapStacks(url, sourceMap);
  const exports = await importBundle(url, path, file);
  if (!isCheckable(exports.default)) throw notAModel(path, exports);
  return { ...asFamily(exports.default, parse(path).name), source: { url, digest, file, sourceMap } };
}

async function importBundle(url: string, path: string, file: string): Promise<Record<string, unknown>> {
  // What the model imports may well draw a number for an id, but the model's own file does so to make the model.
  const refuseOwnDraw = (site: Error): void => {
    if (!readerOf(site)?.startsWith(`${file}:`)) return;
    const advice = "Give `init` a list of states, or make the choice a parameter or an `each`, so that all are tried.";
    throw new ModelError("nondeterministic", `The model depends on Math.random as it loads. ${advice}`, site);
  };
  try {
    return await importWatched(url, refuseOwnDraw);
  } catch (thrown) {
    if (thrown instanceof ModelError) throw thrown;
    if (thrown instanceof RmcError) throw new ModelError(thrown.code, thrown.message, thrown);
    // Node names the importer in its own errors, and here that is the whole bundle.
    if (thrown instanceof Error) Reflect.set(thrown, "message", thrown.message.replaceAll(url, path));
    throw thrownBy(`Loading ${path}`, thrown);
  }
}

function notAModel(path: string, exports: Record<string, unknown>): RmcError {
  const named = Object.keys(exports).find((name) => isCheckable(exports[name]));
  const problem = "default" in exports ? `has ${show(exports.default)} as its default export` : "has no default export";
  const advice = named
    ? `Add \`export default ${named};\`.`
    : "It must be a model, a system or a family, as in `export default model({ … })`.";
  return new RmcError("not-a-model", `${path} ${problem}. ${advice}`);
}
