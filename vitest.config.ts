import { dirname, relative, resolve, sep } from "node:path";
import { defineConfig, type Plugin } from "vitest/config";

const root = import.meta.dirname;

/**
 * Tests name source files and run their built form. Worker threads can only load JavaScript, and this way the
 * tests, the workers and the command line all run the code that ships.
 */
const built: Plugin = {
  name: "run-built-code",
  enforce: "pre",
  resolveId(id, importer) {
    if (!importer || !id.startsWith(".") || !id.endsWith(".ts")) return null;
    const path = relative(root, resolve(dirname(importer), id));
    const isBuilt = ["src", "models", "properties", "bench"].includes(path.split(sep)[0]);
    return isBuilt ? resolve(root, "dist", path.replace(/\.ts$/, ".js")) : null;
  },
};

export default defineConfig({
  plugins: [built],
  test: {
    server: { deps: { external: [/\/dist\//, /\/search\/fixtures\//] } },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    projects: [
      { extends: true, test: { name: "unit", include: ["test/**/*.test.ts"], exclude: ["test/integration/**"] } },
      {
        extends: true,
        test: {
          name: "integration",
          include: ["test/integration/**/*.test.ts"],
          testTimeout: 600_000,
          hookTimeout: 900_000,
        },
      },
    ],
  },
});
