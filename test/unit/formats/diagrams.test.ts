// The limits of Mermaid and Graphviz. test/integration/diagrams gives the same exports to the real tools.
import { expect, test } from "vitest";
import { graphOf, RUNS, sequenceOf, tangle, traceOf } from "../../support/diagrams.ts";

test.each(Object.keys(RUNS))("%s stays within the limits, and keeps its last state", (name) => {
  const mermaid = traceOf(name, "mermaid");
  expect(mermaid.length).toBeLessThan(50_000);
  expect(mermaid).not.toMatch(/^ +s\d.*direction\s+[A-Z]{2}/m);
  expect(mermaid).toContain(`\n  ${/class (s\d+) broken$/.exec(mermaid)[1]}(`);
  const lines = `${traceOf(name, "dot")}\n${graphOf(RUNS[name])}`.split(/\\l|\n/);
  expect(Math.max(...lines.map((line) => Buffer.byteLength(line)))).toBeLessThan(16_384);
});

test("a long trace loses no more steps than it must", () => {
  const mermaid = traceOf("a long trace", "mermaid");
  expect(mermaid.length).toBeGreaterThan(48_000);
  expect(Number(/(\d+) more steps/.exec(mermaid)[1])).toBeGreaterThan(200);
});

test("a long sequence loses its middle, and keeps its verdict", async () => {
  const text = await sequenceOf("<".repeat(200), 50);
  expect(text.length).toBeLessThan(50_000);
  expect(text).toMatch(/ more events\n.*fires twice$/s);
  expect(await sequenceOf("pay", 50)).not.toContain("more events");
});

test.each([
  [10, 3, undefined],
  [100, 3, "nslimit"],
  [3, 1000, "nslimit"],
  [400, 9, "layout"],
])("a graph of %i states with %i steps each has the layout setting %s", (states, steps, setting) => {
  expect(/graph \[(nslimit|layout)/.exec(graphOf(tangle(states, steps)))?.[1]).toBe(setting);
});
