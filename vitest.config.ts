import { join } from "node:path";
import { defineConfig } from "vitest/config";

const here = (path: string): string => join(import.meta.dirname, path);

const NEEDS_BROWSER = "test/release/page.test.ts";
/** Node loads the package and the stored files itself, as it does for a user. */
const AS_BUILT = { deps: { external: [/\/dist\//, /\/fixtures\//] } };
const SLOW = { server: AS_BUILT, testTimeout: 600_000, hookTimeout: 900_000 };
const UNTIMED = [
  "test/integration/{applications,graphs,diagrams,package,page,workflow}/*.test.ts",
  NEEDS_BROWSER,
  "test/integration/consumer.test.ts",
];
const NOT_OURS = ["**/{fixtures,node_modules}/**"];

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
          include: ["test/{docs,release}/**/*.test.ts"],
          exclude: [NEEDS_BROWSER],
          server: AS_BUILT,
        },
      },
      { extends: true, test: { name: "cli", isolate: false, include: ["test/cli/**/*.test.ts"], server: AS_BUILT } },
      { extends: true, test: { ...SLOW, name: "integration-installed", include: UNTIMED, exclude: NOT_OURS } },
      {
        extends: true,
        test: {
          ...SLOW,
          name: "integration",
          include: ["test/integration/**/*.test.ts"],
          exclude: [...UNTIMED, ...NOT_OURS],
          // Races and leases are timed, so these run one at a time, after the others.
          fileParallelism: false,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
