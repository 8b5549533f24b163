import { describe, expect, it } from "vitest";
import { changesFrom, readBaseline } from "../../../../src/tools/conform/baseline.ts";
import { postgresUrl, withoutPassword } from "../../../../src/tools/conform/databases.ts";
import { toProfile } from "../../../../src/tools/conform/profile.ts";
import { written } from "../../../cli/conform/support.ts";

it("a password is never shown", () => {
  const url = postgresUrl("postgres://app:secret@localhost/db?sslmode=require&password=secret");
  expect(withoutPassword(url)).toBe("postgres://app@localhost/db?sslmode=require");
});

it.each([
  ["none", undefined],
  ["read-path", [{ probe: "frozen-winner", summary: "paid twice" }]],
])("a profile with the claim %s explains a frozen winner only if recovery can overtake it", (claim, unexplained) => {
  const report = { probes: [{ id: "frozen-winner", verdict: "violates", summary: "paid twice" }] };
  expect(toProfile(report, { claim }).unexplained).toEqual(unexplained);
});

describe("a baseline", () => {
  const baseline = { schema: 1, framework: "reference", probes: [{ id: "race", verdict: "violates" }] };

  it("counts a probe that it lacks as a change", () => {
    const report = { probes: [{ id: "fork", verdict: "conforms" }] };
    expect(changesFrom(baseline, report)).toEqual([{ id: "fork", was: null, now: "conforms" }]);
  });

  it.each(["utf8", "utf16le"])("is read as %s with a byte order mark", async (encoding) => {
    expect(await readBaseline(written(Buffer.from(`\ufeff${JSON.stringify(baseline)}`, encoding)))).toEqual(baseline);
  });

  it.each([
    ["", "JSON"],
    ["{}", "not a report of rmc conform"],
    [JSON.stringify({ ...baseline, schema: 2 }), "schema"],
    [JSON.stringify({ ...baseline, probes: [{ id: "race", verdict: "fine" }] }), "probes.0.verdict"],
  ])("%j is refused", async (content, cause) => {
    await expect(readBaseline(written(content))).rejects.toThrow(cause);
  });
});
