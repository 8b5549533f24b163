import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import "rmc/vitest";
import { root } from "../../support/files.ts";
import { project } from "../../support/models.ts";

test("check works under node:test, on workers, and lets the process end", () => {
  const folder = project({
    "a.test.mjs": `import assert from "node:assert"; import test from "node:test";
      import { check } from ${JSON.stringify(pathToFileURL(join(root, "dist/esm/index.js")).href)};
      test("payment", async () => {
        const options = { workers: 2, tuning: { eagerWorkers: true } };
        assert.equal((await check(${JSON.stringify(join(root, "examples/payment.ts"))}, options)).verdict, "holds");
      });`,
  });
  const options = { cwd: folder, encoding: "utf8", timeout: 100_000 };
  const { status, stdout } = spawnSync(process.execPath, ["--test", "--test-reporter=tap", "a.test.mjs"], options);
  expect([status, stdout]).toEqual([0, expect.stringContaining("# pass 1")]);
});
