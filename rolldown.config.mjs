// Bundles the package's entries, once as ES modules and once as CommonJS. Dependencies stay outside, and
// the few dev dependencies that start-up needs go inside.
import { isBuiltin } from "node:module";
import { defineConfig } from "rolldown";
import manifest from "./package.json" with { type: "json" };

const named = (folder, names, prefix = "") =>
  Object.fromEntries(names.map((name) => [prefix + name, `${folder}/${name}.ts`]));
const LIBRARY = named("src/entries", [
  "index",
  "vitest",
  "fast-check",
  "adapter",
  "guard",
  "langgraph",
  "scenario-langgraph",
  "scenario-postgres",
  "scenario-http",
]);
const packages = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
const external = (id) => isBuiltin(id) || packages.some((name) => id === name || id.startsWith(`${name}/`));

/** Node takes about a millisecond to load a module, and a search needs over a hundred. Each takes in what it imports. */
const groups = Object.entries({
  base: /src.base./,
  engine: /src.(model.(?!scenario)|results.|search.|formats.text.report)|models.(contract.)?index/,
  host: /src.(host.check|host.package|host.pool.worker\.|tools.catalog)/,
  command: /src.cli.(commands.explore|streams)/,
}).map(([name, test], index, { length }) => ({ name, test, priority: length - index }));

const common = {
  platform: "node",
  external,
  resolve: { mainFields: ["module", "main"] },
  checks: { ineffectiveDynamicImport: false },
};

/** Node reads ASCII without comments fastest. Names and lines stay, for the sake of stack traces. */
const compact = {
  comments: false,
  minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
};

/** The benchmarks measure the built package, so they import its entries by name. */
const builtPackage = {
  name: "built-package",
  resolveId(id) {
    if (id === "rmc") return { id, external: true };
    const entry = /entries\/(\w+)\.ts$/.exec(id)?.[1];
    return entry && { id: entry === "index" ? "rmc" : `rmc/${entry}`, external: true };
  },
};

export default defineConfig([
  {
    input: {
      ...LIBRARY,
      ...named("src/entries", ["browser"]),
      ...named("workers", ["search", "sweep"], "workers/"),
      bin: "src/cli/main.ts",
    },
    ...common,
    output: {
      ...compact,
      dir: "dist/esm",
      chunkFileNames: "chunks/[name]-[hash].js",
      codeSplitting: { groups },
      minifyInternalExports: false,
    },
  },
  // These run no model, so they need share nothing with the rest.
  ...["watchdog", "reference", "database", "solver"].map((name) => ({
    ...common,
    input: `workers/${name}.ts`,
    output: { file: `dist/esm/workers/${name}.js`, codeSplitting: false },
  })),
  {
    input: LIBRARY,
    ...common,
    output: {
      dir: "dist/cjs",
      format: "cjs",
      strict: true,
      entryFileNames: "[name].cjs",
      chunkFileNames: "chunks/[name]-[hash].cjs",
      codeSplitting: { groups },
      // Jest has no `import()` without a flag.
      dynamicImportInCjs: false,
    },
  },
  {
    input: named("bench", ["main", "library", "workflow/main", "scenario/main", "guard/main", "guard/racer"]),
    ...common,
    plugins: [builtPackage],
    output: { dir: "dist/bench" },
  },
]);
