import { expect, test } from "vitest";
import { rmc } from "../../support/cli.ts";
import { project } from "../../support/models.ts";
import { itf } from "../../unit/formats/support.ts";

test("rmc replay shows warnings in its text, or beside a format, and --strict refuses them", async () => {
  const cwd = project({
    "t.itf.json": itf([{ n: 0 }, { n: 0 }, { n: 1 }]),
    "m.ts": `import { model, t } from "rmc";
      export default model({ state: { n: t.int(0, 1) }, init: { n: 0 } })
        .action("set", { each: { who: ["eve", "max"] }, run(s) { s.n = 1; } })
        .invariant("small", (s) => s.n < 2);`,
  });
  const text = await rmc(["replay", "t.itf.json", "m.ts"], { cwd });
  expect(text.code).toBe(0);
  expect(text.stdout).toMatch(/warning: Step 1 could be set\(eve\) or set\(max\).*with 1 warning\..*Left out 1 step/s);
  const strict = await rmc(["replay", "t.itf.json", "m.ts", "--json", "--strict"], { cwd });
  expect(strict).toMatchObject({ code: 2, stderr: expect.stringContaining("warning: Step 1 could be") });
  expect(JSON.parse(strict.stdout).trace.steps).toHaveLength(1);
});
