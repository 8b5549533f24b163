import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

/** The version of each named package that `project` has, and of Node.js. */
export function installedVersions(project, names) {
  const { resolve } = createRequire(join(project, "package.json"));
  const found = names.flatMap((name) => {
    // Not every package exports its package.json, so look for the file.
    const manifests = resolve.paths(name).map((folder) => join(folder, name, "package.json"));
    const manifest = manifests.find((path) => existsSync(path));
    return manifest ? [[name, JSON.parse(readFileSync(manifest, "utf8")).version]] : [];
  });
  return { ...Object.fromEntries(found), node: process.versions.node };
}

/** Throws the error that the harness shows as a missing framework, unless `project` has the package. */
export function requirePackage(project, name) {
  if (name in installedVersions(project, [name])) return;
  const message = `${name} is not installed in ${project}. Run "npm install ${name}" there, or use --install.`;
  throw Object.assign(new Error(message), { code: "not-installed" });
}
