import { join } from "node:path";
import { check } from "rmc";
import { expect, test } from "vitest";
import "rmc/vitest";
import { root } from "../support/files.ts";

const example = (name, options) => check(join(root, "examples/scenarios", `${name}.ts`), options);

test.each([
  ["outbox", {}],
  ["outbox", { crashes: 2 }],
  ["lease", {}],
])("%s holds with %j", async (name, params) => {
  const report = await example(name, { params });
  expect(report).toHold();
  expect(report.warnings).toEqual([]);
});

test.each([
  // The API starts, inserts, crashes, starts, finds its order and returns. The other two start, and wait for good.
  ["outbox", "dual-write", "ships", 6 + 2],
  // The API starts, inserts and returns. The relay starts, wakes, reads, marks, crashes and starts. The consumer starts.
  ["outbox", "mark-first", "ships", 3 + 6 + 1],
  // The API starts and inserts. The relay starts, wakes, reads and publishes. On each side of a crash, the consumer
  // starts, wakes, polls and ships.
  ["outbox", "no-dedupe", "ships at most once", 2 + 4 + (4 + 1 + 4)],
  // Each worker starts, acquires, reads, writes, releases and returns, and the first one's lease runs out.
  ["lease", "no-fencing", "no update is lost", 2 * 6 + 1],
])("%s with %s breaks only: %s", async (name, fault, property, steps) => {
  const report = await example(name, { faults: [fault] });
  expect(report).toViolate(property, { steps });
  expect(report.properties.filter(({ verdict }) => verdict !== "holds").map(({ id }) => id)).toEqual([property]);
});

test.each(["dual-write", "mark-first", "no-dedupe"])("the outbox's %s does no harm without a crash", async (fault) => {
  expect(await example("outbox", { faults: [fault], params: { crashes: 0 } })).toHold();
});
