import { join } from "node:path";
import { defineConfig } from "vitest/config";

const here = (path: string): string => join(import.meta.dirname, path);

const NEEDS_BROWSER = "test/release/page.test.ts";

export default defineConfig({
  test: {
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
    coverage: { include: ["{src,models,properties}/**/*.ts"], reporter: ["text-summary", "html"] },
    projects: [
      {
        extends: true,
        resolve: { alias: [{ find: /^rmc$/, replacement: here("src/entries/index.ts") }] },
        test: {
          name: "unit",
          isolate: false,
          include: ["test/unit/**/*.test.ts"],
          // So that worker threads run the source too.
          execArgv: ["--conditions=rmc-source"],
          env: {
            NODE_OPTIONS: `--conditions=rmc-source --import=${new URL("scripts/typescript.mjs", import.meta.url)}`,
          },
        },
      },
      {
        extends: true,
        test: {
          name: "built",
          isolate: false,
          include: ["test/{cli,release}/**/*.test.ts"],
          exclude: [NEEDS_BROWSER],
          server: { deps: { external: [/\/dist\//, /\/fixtures\//] } },
        },
      },
      {
        extends: true,
        test: {
          name: "integration",
          include: ["test/integration/**/*.test.ts", NEEDS_BROWSER],
          server: { deps: { external: [/\/dist\//, /\/fixtures\//] } },
          // Races and leases are timed, so these run one at a time.
          fileParallelism: false,
          testTimeout: 600_000,
          hookTimeout: 900_000,
        },
      },
    ],
  },
});
