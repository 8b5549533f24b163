// Node takes a millisecond or more to import each module, and a search needs about ninety. So the entries whose
// start-up matters have those modules folded into them, in place. The build runs this after tsc.
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { build } from "esbuild";
import { root } from "./project.mjs";

const dist = join(root, "dist");
const ENTRIES = ["src/cli/main.js", "src/cli/commands/explore.js", "models/contract/index.js", "workers/search.js"];
/** What must exist only once, and so stays apart: the error classes, the watch on chance and the link to the watchdog. */
const SHARED = ["src/errors.js", "src/model/model-error.js", "src/model/checks/chance.js", "src/cli/watch.js"];
/** To import one of these CommonJS packages, Node scans its source, and to import a built-in it loads every lazy part. */
const REQUIRED = ["commander", "picocolors"];

const REQUIRE = `import { createRequire as requireFrom } from "node:module";
const require = requireFrom(import.meta.url);`;

const requireInstead = {
  name: "require-instead",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[^.#]/ }, ({ path, kind }) => {
      if (kind === "entry-point") return undefined;
      const applies = kind === "import-statement" && (isBuiltin(path) || REQUIRED.includes(path));
      return applies ? { path, namespace: "required" } : { path, external: true };
    });
    onLoad({ filter: /./, namespace: "required" }, ({ path }) => ({ contents: `module.exports = require("${path}");` }));
  },
};

function keepShared(entry) {
  const resolveShared = ({ path, resolveDir, kind }) => {
    const target = resolve(resolveDir, path);
    if (kind !== "dynamic-import" && !SHARED.includes(relative(dist, target).replaceAll(sep, "/"))) return undefined;
    return { path: `./${relative(dirname(entry), target).replaceAll(sep, "/")}`, external: true };
  };
  return { name: "keep-shared", setup: ({ onResolve }) => onResolve({ filter: /^\.\.?\// }, resolveShared) };
}

for (const entry of [...ENTRIES, ...SHARED].map((path) => join(dist, path))) {
  // The rest is also part of the library, which a browser or a bundler may load.
  const isCommand = entry.startsWith(join(dist, "src/cli"));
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
    banner: isCommand ? { js: REQUIRE } : {},
    plugins: [keepShared(entry), ...(isCommand ? [requireInstead] : [])],
  });
}
