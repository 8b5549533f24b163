// What a pass says of itself, and the passes that are not given.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { rmc } from "../../support/cli.ts";
import { scratch } from "../../support/files.ts";

const SAFE = { steps: [{ id: "charge", effect: "keyed" }] };

function saved(name, data) {
  const file = join(scratch(), name);
  writeFileSync(file, JSON.stringify(data));
  return file;
}

describe("warnings", () => {
  const idle = { ...SAFE, runtime: { lease: true, freezes: 2 } };

  test("are counted in the verdict, and refused by --strict", async () => {
    const file = saved("flow.json", idle);
    expect(await rmc(["verify", file, "--no-cache"])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Holds, with 2 warnings."),
    });
    const { code, stdout, stderr } = await rmc(["verify", file, "--strict", "--format", "mermaid"]);
    expect([code, stderr.match(/^warning: /gm).length]).toEqual([2, 2]);
    expect(stdout).toContain("holds, with 2 warnings");
  });
});

describe("a draft", () => {
  test("can be violated, and its fixes promise no pass", async () => {
    const file = saved("flow.json", { draft: true, steps: [{ id: "charge" }] });
    const { code, stdout } = await rmc(["verify", file, "--suggest"]);
    expect(code).toBe(1);
    expect(stdout).toContain("Any one of these ends every violation found");
  });

  test("says what to do in any format, and gets no verdict from another command", async () => {
    const file = saved("flow.json", { ...SAFE, draft: true });
    const advice = expect.stringContaining("remove draft: true");
    expect(await rmc(["verify", file])).toMatchObject({ code: 3, stdout: advice });
    expect(await rmc(["verify", file, "--json"])).toMatchObject({ code: 3, stderr: advice });
    expect(await rmc(["explore", file])).toMatchObject({ code: 2, stderr: advice });
  });
});
