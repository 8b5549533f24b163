// Node takes most of a millisecond to load each module, and a search needs about fifty. So the entries whose
// start-up matters have those modules folded into them, in place. The build runs this after tsc.
import { dirname, join, relative, resolve, sep } from "node:path";
import { build } from "esbuild";
import { root } from "./project.mjs";

const dist = join(root, "dist");
const ENTRIES = ["src/cli/commands/explore.js", "models/contract/index.js", "workers/search.js"];
/** What must exist only once, and so stays apart: the error classes, the watch on chance and the link to the watchdog. */
const SHARED = ["src/errors.js", "src/model/model-error.js", "src/model/checks/chance.js", "src/cli/watch.js"];

for (const entry of ENTRIES.map((path) => join(dist, path))) {
  const keepShared = ({ path, resolveDir, kind }) => {
    const target = resolve(resolveDir, path);
    if (kind !== "dynamic-import" && !SHARED.includes(relative(dist, target).replaceAll(sep, "/"))) return undefined;
    return { path: `./${relative(dirname(entry), target).replaceAll(sep, "/")}`, external: true };
  };
  await build({
    entryPoints: [entry],
    outfile: entry,
    allowOverwrite: true,
    absWorkingDir: root,
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
    minifySyntax: true,
    logLevel: "warning",
    plugins: [{ name: "keep-shared", setup: ({ onResolve }) => onResolve({ filter: /^\.\.?\// }, keepShared) }],
  });
}
