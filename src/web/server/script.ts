import type { BuildOptions } from "esbuild";

/**
 * The esbuild options that turn a module into a classic script which declares one async function, and then runs
 * `after`. The module's top-level `await` stays legal, and it gives its result by assigning `rmcResult`.
 *
 * Browsers load neither modules nor worker files from a `file:` address. They do load classic scripts, and start a
 * worker from the text of a function, so an exported site also works when it is opened straight from a folder.
 */
export function asFunction(name: string, after = ""): BuildOptions {
  return {
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    define: { "import.meta": JSON.stringify({ url: "rmc:page" }) },
    banner: { js: `async function ${name}() { "use strict"; let rmcResult;` },
    footer: { js: `return rmcResult; }\n${after}` },
  };
}
