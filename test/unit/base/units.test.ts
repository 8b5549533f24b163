import { expect, test } from "vitest";
import { toMilliseconds } from "../../../src/base/units.ts";
import { checkSync } from "../../../src/host/check.ts";
import { verify } from "../../../src/tools/library.ts";
import { rmc } from "../../support/cli.ts";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

test.each([
  ["5m", 5 * MINUTE],
  ["5 MIN", 5 * MINUTE],
  ["1H 30m", 90 * MINUTE],
  ["2d 5m 10s", 2 * DAY + 5 * MINUTE + 10_000],
  ["24H", 24 * HOUR],
  ["250MS", 250],
  ["12mo", 365.25 * DAY],
  ["12 Months", 365.25 * DAY],
])("%s is one length of time", (text, milliseconds) => {
  expect(toMilliseconds(text, "wait")).toBe(milliseconds);
});

test.each([
  ["3M", 3],
  ["1.5 M", 1.5],
  ["1H30M", 30],
  ["1y 6m", 6],
  ["2m 15d", 2],
])("%s may be minutes or months, and is refused", (text, amount) => {
  expect(() => toMilliseconds(text, "wait")).toThrow(
    `wait is "${text}": minutes or months? Write ${amount}min for minutes, or ${amount}mo for months.`,
  );
});

test("an option, a flag and a workflow refuse it alike", async () => {
  expect(() => checkSync({}, { maxTime: "2M" })).toThrow(/maxTime is "2M": minutes or months/);
  expect(await rmc(["explore", "--max-time", "2M"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("minutes or months"),
  });
  const waiting = (maxWait) => ({
    steps: [{ id: "hold", effect: "keyed", keyTtl: "7d", approval: { maxWait }, fires: "before-approval" }],
    runtime: { crashes: 0 },
  });
  await expect(verify(waiting("2M"))).rejects.toThrow(/approval.maxWait: maxWait is "2M": minutes or months/);
  expect([(await verify(waiting("2min"))).verdict, (await verify(waiting("2mo"))).verdict]).toEqual([
    "holds",
    "violated",
  ]);
});
