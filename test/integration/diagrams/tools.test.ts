// Every kind of export, drawn by the real Graphviz and by the real Mermaid with its default limits.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { chromiumPath } from "../../support/browser.ts";
import { AWKWARD, graphOf, RUNS, sequenceOf, tangle, traceOf } from "../../support/diagrams.ts";

const isRequired = process.env.CI === "true";
const count = (text, pattern) => text.match(pattern)?.length ?? 0;
const squeezed = (text) => text.replace(/[\s\u2060]/g, "");
const VISIBLE = AWKWARD.filter((name) => !/\p{C}/u.test(name));

describe.skipIf(spawnSync("dot", ["-V"]).error && !isRequired)("Graphviz", () => {
  function expectDrawn(source) {
    const options = { input: source, encoding: "utf8", maxBuffer: 2 ** 28, timeout: 60_000 } as const;
    const { status, stdout, stderr } = spawnSync("dot", ["-Tsvg"], options);
    expect([status, stderr]).toEqual([0, ""]);
    expect(count(stdout, /class="edge"/g)).toBe(count(source, /^ +s\d+ -> /gm));
  }

  test.each(Object.keys(RUNS))("draws the trace and the graph of %s", (name) => {
    expectDrawn(traceOf(name, "dot"));
    expectDrawn(graphOf(RUNS[name]));
  });

  test.each([
    [100, 3],
    [400, 9],
  ])("draws %i states with %i steps each", (states, steps) => expectDrawn(graphOf(tangle(states, steps))));
});

describe.skipIf(!chromiumPath && !isRequired)("Mermaid", () => {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  let page: Awaited<ReturnType<typeof browser.newPage>>;

  beforeAll(async () => {
    const path = join(import.meta.dirname, "node_modules/mermaid/dist/mermaid.min.js");
    if (!existsSync(path)) execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit"], { cwd: import.meta.dirname });
    browser = await chromium.launch({ executablePath: chromiumPath });
    page = await browser.newPage({ offline: true });
    await page.addScriptTag({ path });
  });
  afterAll(() => browser?.close());

  /** The text in the picture. Past its limit on size, Mermaid draws a notice and throws nothing. */
  async function drawn(source) {
    await page.evaluate(async (text) => {
      document.body.innerHTML = (await mermaid.render(`d${Date.now()}`, text)).svg;
    }, source);
    return squeezed(await page.textContent("svg"));
  }

  test.each(Object.keys(RUNS))("draws every box of %s", async (name) => {
    const source = traceOf(name, "mermaid");
    await drawn(source);
    expect(await page.locator("g.node").count()).toBe(count(source, /^ +s\d+\(/gm));
  });

  test("shows awkward names as they are", async () => {
    const text = await drawn(traceOf("awkward names", "mermaid"));
    for (const name of ["$$x$$", "x\\n", "fa:fa-car"]) expect(text).toContain(JSON.stringify(name));
    for (const name of VISIBLE) expect(text).toContain(squeezed(`${AWKWARD.indexOf(name) + 1}. ${name}`));
  });

  test("draws the sequence of a step with an awkward id", async () => {
    for (const id of VISIBLE) expect(await drawn(await sequenceOf(id))).toContain(squeezed(`${id} fires twice`));
  });

  test("draws both ends of a long sequence", async () => {
    expect(await drawn(await sequenceOf("<".repeat(200), 50))).toContain("moreevents");
  });
});
