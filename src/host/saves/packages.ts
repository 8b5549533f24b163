// The installed packages that a model's code runs on. They are outside its bundle, so its digest does not cover them.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Plugin } from "esbuild";
import { RmcError } from "../../base/errors.ts";
import type { Instance } from "../../model/configure.ts";
import { userLine } from "../../model/model-error.ts";
import { installedPackageOf, manifestIn } from "../load/installed.ts";
import { isBuiltIn } from "../load/source.ts";
import { ownRequire, packagePath } from "../package.ts";

/** For each package, as `name@version`, a hash of the files that are imported from it. */
export type Packages = Readonly<Record<string, string>>;

/** The entry, beside the packages, for the options that the model's files compile with. A save may lack it. */
const TSCONFIG = "tsconfig";

/** Every package that a model imports, directly or not, and every one that those declare as a dependency. */
export async function packagesOf(instance: Instance): Promise<Packages> {
  const found = new Map<string, { readonly name: string; readonly hashes: string[] }>();
  const add = (folder: string, name: string): string[] => {
    const entry = found.get(folder) ?? { name, hashes: [] };
    found.set(folder, entry);
    return entry.hashes;
  };
  const files = await filesImportedBy(filesOf(instance));
  for (const file of files) {
    const installed = installedPackageOf(file);
    if (installed) add(installed.folder, installed.name).push(hashOf(readFileSync(file)));
  }

  const hashesOf = new Map<string, string[]>();
  if (files.size > 0) hashesOf.set(TSCONFIG, (await import("../load/tsconfig.ts")).meaningsOf([...files]));
  // The loop also visits what it adds. A declared dependency may be loaded by a name that is computed at run time.
  for (const [folder, { name, hashes }] of found) {
    const { version = "unknown", dependencies, optionalDependencies } = manifestIn(folder);
    hashesOf.set(`${name}@${version}`, [...(hashesOf.get(`${name}@${version}`) ?? []), ...hashes]);
    for (const dependency of Object.keys({ ...dependencies, ...optionalDependencies })) {
      const installed = folderOf(dependency, folder);
      if (installed !== undefined && !isForOnePlatform(installed)) add(installed, dependency);
    }
  }
  return Object.fromEntries([...hashesOf].map(([id, hashes]) => [id, hashOf([...new Set(hashes)].sort().join())]));
}

/** What differs, to follow "The search was saved". Gives nothing if nothing does. */
export function describeChange(saved: Packages, now: Packages): string | undefined {
  const onlyIn = (one: Packages, other: Packages): string[] =>
    Object.keys(one).filter((id) => !(id in other) && id !== TSCONFIG);
  const listed = (ids: string[]): string => ids.sort().slice(0, 4).join(", ") + (ids.length > 4 ? " and more" : "");
  const [gone, come] = [onlyIn(saved, now), onlyIn(now, saved)];
  if (gone.length > 0 && come.length > 0) return `with ${listed(gone)}, but the model now uses ${listed(come)}`;
  if (gone.length > 0) return `with ${listed(gone)}, which the model no longer uses`;
  if (come.length > 0) return `without ${listed(come)}, which the model now uses`;
  if (TSCONFIG in saved && saved[TSCONFIG] !== now[TSCONFIG]) return "with other options in a tsconfig";
  const edited = Object.keys(saved).filter((id) => saved[id] !== now[id]);
  return edited.length > 0 ? `with other code from ${listed(edited)}` : undefined;
}

/** The files that hold a model. One that was given as an object is known by where its parts were declared. */
function filesOf({ source, definition: { dynamics, properties } }: Instance): string[] {
  if (isBuiltIn(source)) return [];
  if (source?.url.startsWith("file:")) return [fileURLToPath(source.url)];
  const parts = [
    ...(dynamics.code ? [dynamics.code] : (dynamics.actions ?? [])),
    ...properties.map((p) => p.predicate),
  ];
  return [...new Set(parts.flatMap(({ site }) => userLine(site)?.replace(/:\d+:\d+$/, "") ?? []))];
}

/** Follows imports from some files without running them. rmc itself is left out, so that a save outlives an upgrade. */
async function filesImportedBy(entries: readonly string[]): Promise<Set<string>> {
  const isOwn = (path: string): boolean => path.startsWith(packagePath("dist/"));
  const entryPoints = entries.filter((path) => isAbsolute(path) && existsSync(path) && !isOwn(path));
  const files = new Set<string>();
  if (entryPoints.length === 0) return files;
  const list: Plugin = {
    name: "list",
    setup: (esbuild) =>
      esbuild.onLoad({ filter: /./, namespace: "file" }, ({ path }) => {
        if (!isOwn(path)) files.add(path);
        return isOwn(path) || !/\.[cm]?[jt]sx?$/.test(path) ? { contents: "", loader: "js" } : undefined;
      }),
  };
  // Many packages cannot be bundled, as when an optional import is missing. All the rest has been followed by then.
  const unbundled = new RmcError("bad-model-file", "");
  const { bundle } = await import("../load/bundle.ts");
  await bundle({
    contents: entryPoints.map((path) => `import ${JSON.stringify(path)};`).join(""),
    folder: dirname(entryPoints[0]),
    options: { nodePaths: ownRequire.resolve.paths("immutable") ?? [], plugins: [list] },
    redirect: ({ name }) => (name === "rmc" ? { external: true } : undefined),
    refuse: () => unbundled,
  }).catch((error: unknown) => {
    if (error !== unbundled) throw error;
  });
  return files;
}

function folderOf(name: string, dependent: string): string | undefined {
  const places = createRequire(join(dependent, "package.json")).resolve.paths(name) ?? [];
  const folder = places.map((place) => join(place, name)).find((path) => existsSync(join(path, "package.json")));
  return folder && realpathSync(folder);
}

/** Such a package is a part of its dependent, and counting it would tie a save to one kind of machine. */
function isForOnePlatform(folder: string): boolean {
  const { os, cpu } = manifestIn(folder);
  return os !== undefined || cpu !== undefined;
}

function hashOf(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex").slice(0, 16);
}
