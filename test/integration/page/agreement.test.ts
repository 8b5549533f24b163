// The page and the command line judge alike.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inBrowser } from "../../support/browser.ts";
import { rmc } from "../../support/cli.ts";
import { root, scratch } from "../../support/files.ts";
import { exported, fixture, sees, steps } from "./support.ts";

const NEEDS_LANGGRAPH = "refund-agent.ts";
const filesIn = (folder) =>
  readdirSync(join(root, folder))
    .filter((name) => /\.(ts|yaml|json)$/.test(name) && name !== NEEDS_LANGGRAPH)
    .map((name) => `${folder}/${name}`);
/** A fault where the default has no counterexample, and small bounds where the default is large. */
const FLAGS = {
  "examples/specs/ewd998.ts": ["--set", "nodes=2"],
  "examples/specs/multi-paxos.ts": ["--set", "replicas=1"],
  "examples/specs/paxos-commit.ts": ["--set", "managers=1"],
  "examples/scenarios/outbox.ts": ["--fault", "mark-first"],
};
const EXAMPLES = ["examples", "examples/specs", "examples/workflows", "examples/lessons", "examples/scenarios"].flatMap(
  filesIn,
);

inBrowser("the page", ({ open, name: browser }) => {
  const subjects = [
    fixture("checkout.ts"),
    fixture("turns.mjs"),
    fixture("hollow.mjs"),
    ...(browser === "Chromium" ? EXAMPLES : []),
  ];

  test.each(subjects)("agrees with rmc explore on %s, and each counterexample ends violated", async (file) => {
    const args = [file, ...(FLAGS[file] ?? [])];
    const [{ stdout }, site] = await Promise.all([rmc(["explore", ...args, "--json"]), exported(...args)]);
    const { properties, states, warnings } = JSON.parse(stdout);
    const page = await open(site);
    await sees(page.locator(".searched"), ` all ${states.toLocaleString("en-US")} state`);
    expect(await page.locator(".warnings p").allTextContents()).toEqual(
      warnings.map((warning) => `Warning: ${warning}`),
    );
    const rows = page.locator(".properties li");
    expect(await rows.locator("b").allTextContents()).toEqual(properties.map(({ id }) => id));
    for (const [index, { verdict, trace }] of properties.entries()) {
      const told = trace
        ? `${verdict === "holds" ? "reached" : "can break"} in ${trace.steps.length} step`
        : "holds in every run";
      expect(await rows.nth(index).textContent()).toContain(told);
      if (verdict !== "violated") continue;
      await rows.nth(index).getByRole("button").dispatchEvent("click");
      await page.getByRole("slider").press("End");
      await sees(page.locator(".count"), `${trace.steps.length} / ${trace.steps.length}`);
      expect(await page.locator(".caption .bad").textContent()).toContain(properties[index].id);
    }
  });

  test("shows the loop of the property that was played, and its hints close that loop", async () => {
    const page = await open(await exported(fixture("turns.mjs")));
    await page.locator(".properties li", { hasText: "sweeps" }).getByRole("button").click();
    await page.getByRole("slider").press("End");
    expect(await page.locator(".forever").allTextContents()).toEqual(["sweeps: steps 1 to 20 can repeat forever."]);

    await page.getByRole("slider").press("Home");
    while ((await page.locator(".caption .bad").count()) === 0) {
      await page.getByRole("button", { name: "Hint", exact: true }).dispatchEvent("click");
      await page.locator(".suggested").dispatchEvent("click");
    }
    expect((await steps(page)).length).toBeLessThanOrEqual(20);
  });

  test("names the user's own line in an error", async () => {
    const { stderr } = await rmc(["explore", fixture("throws.ts")]);
    const page = await open(await exported(fixture("throws.ts")));
    await sees(page.locator(".searched"), `at ${/throws\.ts:8:\d+/.exec(stderr)[0]}`);
    expect(await page.locator(".properties .light").textContent()).toBe("?");
  });

  test("takes a setting of a workflow's step", async () => {
    const page = await open(await exported("examples/workflows/two-workers.yaml", "--set", "steps.pay.effect=keyed"));
    await sees(page.locator(".properties li", { hasText: "EO:pay" }), "holds in every run");
  });
});

test.each([
  ["process.env.N", "it uses Node's process (", "a.mjs:2:18"],
  ['typeof process === "object" ? 1 : 2', "it uses Node's process (", "a.mjs:2:25"],
  ['(await import("lib")).size', "Buffer is not defined", "a.mjs"],
])("a model that reads %s is refused", async (value, problem, place) => {
  const cwd = scratch();
  mkdirSync(join(cwd, "node_modules/lib"), { recursive: true });
  writeFileSync(join(cwd, "node_modules/lib/index.js"), 'exports.size = Buffer.byteLength("a");');
  const source = `const N = Number(${value});\nexport default model({ state: { n: t.bool }, init: { n: N > 1 } });`;
  writeFileSync(join(cwd, "a.mjs"), `import { model, t } from "rmc";\n${source}`);
  const { code, stderr } = await rmc(["ui", "a.mjs", "--export", "site"], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringContaining(problem)]);
  expect(stderr).toContain(place);
});
