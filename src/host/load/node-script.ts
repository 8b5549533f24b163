// Bundles a user's files for Node. Installed packages stay outside, and run as Node would run them.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import type { OnResolveResult } from "esbuild";
import { RmcError } from "../../base/errors.ts";
import type { ModelSource } from "../../model/family.ts";
import { type BareImport, bundle, standIn } from "./bundle.ts";
import { installedPackageOf, isEsModule, manifestIn } from "./installed.ts";
import { AS_TSC, IS_COMMONJS } from "./modules.ts";

/** A source that every thread can run, with the same code even if the file is edited meanwhile. */
export async function bundledSource(
  file: string,
): Promise<Required<Pick<ModelSource, "url" | "digest" | "file" | "script">>> {
  const folder = dirname(file);
  const packagesInside = new Set<string>();
  const redirect = ({ specifier, name, kind, importer, file: found = "" }: BareImport): OnResolveResult | undefined => {
    const isRequired = kind === "require-call";
    if (name === "rmc" && found) {
      // `require("rmc")` would give the CommonJS build on any thread.
      return isRequired ? standIn(specifier, `export * from "${specifier}";`) : { path: specifier, external: true };
    }
    // A path alias or a workspace package is the user's own code, and may be TypeScript.
    const installed = installedPackageOf(found)?.folder;
    if (installed === undefined || !/\.([cm]?js|node)$/.test(found)) return undefined;
    if (usesRmc(installed) || (IS_COMMONJS && isEsModule(found))) return void packagesInside.add(installed);
    return { path: isRequired ? found : pathToFileURL(found) + (isEsModule(importer) ? "" : AS_TSC), external: true };
  };
  const bundling = bundle({
    contents: `import * as exported from ${JSON.stringify(file)}; rmcResult = exported;`,
    folder,
    options: { define: { __filename: "import.meta.filename", __dirname: "import.meta.dirname" } },
    redirect,
    refuse: (problem, place = file) => new RmcError("bad-model-file", `${problem}\n    at ${place}`),
  });
  // The parser loads while esbuild works.
  const [bundled, { link }] = await Promise.all([bundling, import("./link.ts")]);
  // Saved searches hold the digest. It is of the user's files alone, so it is the same in any folder and on any machine.
  const own = bundled.files.filter((path) => !packagesInside.has(installedPackageOf(path)?.folder ?? ""));
  const digest = hashOf(own.map((path) => readFileSync(path, "utf8")));
  const { code, map } = await link(bundled, folder);
  const name = `rmc-bundle-${hashOf([file, code, map]).slice(0, 16)}`;
  return { url: pathToFileURL(file).href, digest, file, script: { name, code, map, folder } };
}

/** Left outside, such a package would load a copy of its own choice. */
function usesRmc(folder: string): boolean {
  const { dependencies, peerDependencies } = manifestIn(folder);
  return "rmc" in { ...dependencies, ...peerDependencies };
}

function hashOf(texts: readonly string[]): string {
  return createHash("sha256").update(JSON.stringify(texts)).digest("hex");
}
