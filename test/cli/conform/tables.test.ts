import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, it } from "vitest";
import { root } from "../../support/files.ts";

it("the tables of frameworks and the shipped profiles are those of the recorded results", () => {
  expect(() => execFileSync(process.execPath, [join(root, "scripts/frameworks.mjs"), "check"])).not.toThrow();
});
