import { join } from "node:path";
import { defineConfig } from "vitest/config";

const here = (path: string): string => join(import.meta.dirname, path);

const NEEDS_BROWSER = "test/release/page.test.ts";
/** Node loads the package and the stored files itself, as it does for a user. */
const AS_BUILT = { deps: { external: [/\/dist\//, /\/fixtures\//] } };
const SLOW = { server: AS_BUILT, testTimeout: 600_000, hookTimeout: 900_000 };
/** Load on the machine cannot fail these. */
const UNTIMED = [
  "test/integration/{applications,graphs,diagrams,package,page,workflow}/*.test.ts",
  "test/integration/{consumer,guard-model,large,saves,threads}.test.ts",
  NEEDS_BROWSER,
];
/** These time races and leases among processes that fill two cores. The other timed tests need one core each. */
const ALONE = [
  "test/integration/{conform,python}/frameworks.test.ts",
  "test/integration/conform/reference.test.ts",
  "test/integration/guard/{conform,soak}.test.ts",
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
      { extends: true, test: { ...SLOW, name: "integration-untimed", include: UNTIMED, exclude: NOT_OURS } },
      {
        extends: true,
        test: {
          ...SLOW,
          name: "integration-timed",
          include: ["test/integration/**/*.test.ts"],
          exclude: [...UNTIMED, ...ALONE, ...NOT_OURS],
          sequence: { groupOrder: 1 },
        },
      },
      {
        extends: true,
        test: {
          ...SLOW,
          name: "integration-alone",
          include: ALONE,
          fileParallelism: false,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
