// Node takes a millisecond or more to import each module, and a search needs about ninety. So the entries whose
// start-up matters have those modules folded into them, in place. The build runs this after tsc.
import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { build } from "esbuild";
import { root } from "./project.mjs";

const dist = join(root, "dist");
/** These run only as part of the command. The others are in the library too, which a browser or a bundler may load. */
const COMMAND = ["src/cli/main.js", "src/cli/commands/explore.js", "src/cli/watch.js"];
const LIBRARY = ["models/contract/index.js", "workers/search.js"];
/** What must exist only once, and so stays apart: the error classes, the watch on chance and the link to the watchdog. */
const SHARED = ["src/errors.js", "src/model/model-error.js", "src/model/checks/chance.js", "src/cli/watch.js"];
/** Small packages that are folded in too, each with the file of its licence. */
const FOLDED = {
  commander: "LICENSE",
  "fastest-levenshtein": "LICENSE.md",
  "parse-duration": "License",
  picocolors: "LICENSE",
};
/** To import a built-in, Node loads every lazy part of it, so the command requires them. */
const REQUIRE = `import { createRequire as requireFrom } from "node:module";
const require = requireFrom(import.meta.url);`;

for (const path of new Set([...COMMAND, ...LIBRARY, ...SHARED])) {
  const [entry, isCommand] = [join(dist, path), COMMAND.includes(path)];
  await build({
    entryPoints: [entry],
    outfile: entry,
    allowOverwrite: true,
    absWorkingDir: root,
    bundle: true,
    format: "esm",
    platform: "node",
    mainFields: ["module", "main"],
    minifySyntax: true,
    logLevel: "warning",
    banner: isCommand ? { js: REQUIRE } : {},
    plugins: [keepShared(entry), keepPackages(isCommand), keepLicences()],
  });
}

function keepShared(entry) {
  const resolveOwn = ({ path, resolveDir, kind }) => {
    const target = resolve(resolveDir, path);
    if (kind !== "dynamic-import" && !SHARED.includes(relative(dist, target).replaceAll(sep, "/"))) return undefined;
    return { path: `./${relative(dirname(entry), target).replaceAll(sep, "/")}`, external: true };
  };
  return { name: "keep-shared", setup: ({ onResolve }) => onResolve({ filter: /^\.\.?\// }, resolveOwn) };
}

function keepPackages(mayRequire) {
  const resolvePackage = ({ path, kind }) => {
    if (kind === "entry-point" || Object.hasOwn(FOLDED, path)) return undefined;
    const isRequired = mayRequire && kind === "import-statement" && isBuiltin(path);
    return isRequired ? { path, namespace: "required" } : { path, external: true };
  };
  const load = ({ path }) => ({ contents: `module.exports = require("${path}");` });
  return {
    name: "keep-packages",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^[^.#]/ }, resolvePackage);
      onLoad({ filter: /./, namespace: "required" }, load);
    },
  };
}

function keepLicences() {
  const setup = ({ onLoad }) => {
    for (const [name, file] of Object.entries(FOLDED)) {
      const notice = `/*! ${name}\n${readFileSync(join(root, "node_modules", name, file), "utf8")}*/\n`;
      onLoad({ filter: new RegExp(name) }, ({ path }) => ({ contents: notice + readFileSync(path, "utf8") }));
    }
  };
  return { name: "keep-licences", setup };
}
