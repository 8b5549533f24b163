import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../support/files.ts";
import { conform } from "./support.ts";

const describing = (more = "") =>
  `describe: () => ({ framework: "Mine", versions: {}, store: "none", storage: "adapter", ${more} })`;

async function resumeProbeOf(members) {
  const file = join(scratch(), "adapter.mjs");
  writeFileSync(file, `import { serve } from "rmc/adapter"; await serve({ ${members} });`);
  return (await conform([file, "--probe", "resume"])).probes.resume;
}

test.each([
  [`${describing()}, recovr() {}`, 'Did you mean "recover"?'],
  [describing("namedFork: true"), 'Did you mean "namedForks"?'],
  [`${describing()}, start: (_, harness) => harness.effect("pay", "a", "b")`, "Too many arguments for harness.effect"],
])("a slip in an adapter is an error: %s", async (members, message) => {
  expect(await resumeProbeOf(members)).toMatchObject({ verdict: "error", summary: expect.stringContaining(message) });
});

test("an adapter may have members of its own", async () => {
  expect((await resumeProbeOf(`${describing()}, forks: [], openStore() {}`)).verdict).toBe("unsupported");
});
