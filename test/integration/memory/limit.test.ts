import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rmc } from "../../support/cli.ts";
import { scratch } from "../../support/files.ts";

const SHAPES = join(import.meta.dirname, "fixtures/shapes.mjs");
const LIMIT_MIB = 180;

test.each([
  ...["nothing", "sets", "maps", "text", "numbers", "shared"].map((shape) => ["explore", shape]),
  ["matrix", "numbers"],
  ["sweep --combine 1 --workers 1", "numbers"],
])("rmc %s uses the memory that it may, and no more, on states that hold %s", async (command, shape) => {
  const meter = join(scratch(), "meter.cjs");
  writeFileSync(meter, 'process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS));');
  const args = [...command.split(" "), SHAPES, "--set", `shape=${shape}`, "--max-memory", `${LIMIT_MIB}M`, "--json"];
  const { code, stdout, stderr } = await rmc(args, { env: { NODE_OPTIONS: `--require ${meter}` } });
  const share = Number(/peak (\d+)\n$/.exec(stderr)[1]) / 1024 / LIMIT_MIB;
  expect(code).toBe(3);
  expect(share).toBeLessThan(1.15);
  expect(share).toBeGreaterThan(0.75);

  // What one search leaves on the heap must not be taken from the next.
  const report = JSON.parse(stdout);
  const searches = report.rows ?? report.cells ?? [report];
  for (const { stoppedBy, states } of searches) {
    expect(stoppedBy).toBe("max-memory");
    expect(states).toBeGreaterThan(searches[0].states / 5);
  }
});
