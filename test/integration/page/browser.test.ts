import { expect, test } from "vitest";
import { inBrowser } from "../../support/browser.ts";
import { enter, exported, move, sees, steps } from "./support.ts";

inBrowser("the page", ({ open, home }) => {
  test("a lesson is finished with the keyboard, at phone width", async () => {
    const page = await open(home(), { viewport: { width: 360, height: 700 } });
    await page.getByRole("link", { name: "Lessons" }).press("Enter");
    await page.getByRole("link", { name: "The double charge" }).press("Enter");
    await move(page, "run").press("Enter");
    await page.getByRole("button", { name: "Hint" }).press("Enter");
    await page.locator(".suggested").press("Enter");
    await page.locator(".move:focus", { hasText: "fires its effect again" }).press("Enter");
    await sees(page, "You did it in 3 steps, and no run is shorter.");
    await sees(page, "twice!");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);

    await page.getByRole("link", { name: "Switch the fault off" }).press("Enter");
    await sees(page, "None breaks EO.");
    expect(await steps(page)).toEqual(["run", "crash(continue)"]);
    await page.getByRole("link", { name: "Lessons" }).press("Enter");
    await sees(page.getByRole("link", { name: "The double charge" }), "solved");
  });

  test("a matrix cell plays its counterexample, and Back returns", async () => {
    const page = await open(`${home()}#/matrix`);
    await page.getByRole("button", { name: "Play how redeliver-effect breaks EO in 2 steps" }).click();
    await sees(page, "step 1's effect fired twice");
    expect(await steps(page)).toEqual(["run", "crash(redeliver)"]);
    expect(await page.getByLabel("redeliver-effect").isChecked()).toBe(true);
    await sees(page, "shortest way to break EO");
    await page.goBack();
    await sees(page, "Which fault breaks what?");
  });

  test("an address restores the settings and the path, and a damaged one gets a message", async () => {
    const page = await open(home());
    await page.getByLabel("replay-on-crash").check();
    await enter(page, "tasks", "4");
    for (const label of ["run", "crash", "run"]) await move(page, label).click();
    await page.getByRole("slider").press("ArrowLeft");
    await sees(page, "2 / 3");
    await page.reload();
    await sees(page, "2 / 3");
    expect(await steps(page)).toEqual(["run", "crash(replay)", "run"]);
    expect(await page.getByLabel("tasks").inputValue()).toBe("4");

    await page.goto(`${home()}#/explore?step=run&step=<b>fly</b>`);
    expect(await page.getByRole("alert").textContent()).toContain('"<b>fly</b>" is not enabled');
    await move(page, "interrupt").click();
    await sees(page, "waiting for an answer");
  });

  test("an exported workflow opens from its folder, with a lane for each worker", async () => {
    const page = await open(await exported("examples/workflows/two-workers.yaml"), { colorScheme: "dark" });
    await page.getByRole("button", { name: "can break" }).click();
    await page.locator(".timeline .entry").last().click();
    for (const worker of ["Worker 1", "Worker 2"]) await sees(page.getByRole("region", { name: worker }), "fire");
    await sees(page.getByRole("region", { name: "Effect ledger" }), "twice!");
    await page.getByLabel("runtime.claim").selectOption("read-path");
    await sees(page.locator(".properties li", { hasText: "EO:pay" }), "holds in every run");
  });

  test("names and values that contain HTML stay text", async () => {
    const page = await open(await exported("test/integration/page/fixtures/markup.mjs"));
    await page.getByRole("checkbox").check();
    await page.getByRole("button", { name: "can break in 2 steps" }).click();
    await sees(page, "2 / 2");
    await page.reload();
    await sees(page.locator(".state .changed"), "2 → 4");
    await page.locator(".vertex").first().waitFor();
    expect(await page.locator(".model-name").textContent()).toContain("<b>name</b></script><img");
    expect(await page.locator("main :is(img, i, u, em)").count()).toBe(0);
    await page.getByRole("link", { name: "Fault matrix" }).click();
    await page.locator(".matrix button").first().waitFor();
    expect(await page.locator("main :is(img, i, u, em)").count()).toBe(0);
  });

  test("a protocol's messages are shown as they come, and an address names the one that a step takes", async () => {
    const page = await open(await exported("examples/specs/paxos-commit.ts", "--set", "managers=1"));
    await move(page, "Phase1a").click();
    await move(page, 'Phase1b(a2, {type: "phase1a"').click();
    await page.reload();
    await sees(page.locator(".state .changed"), '+ {type: "phase1b"');
    await sees(page, "holds in every run");
  });

  test("warnings are shown, and a fault that reaches a thrown-away action is an error", async () => {
    const page = await open(await exported("test/integration/page/fixtures/hollow.mjs", "--no-cache"));
    await sees(page.getByRole("note"), '"ring" never fired');
    await page.getByRole("checkbox").click();
    await sees(page, /"knock" was thrown away.*hollow\.mjs:\d+/s);
  });

  test("the page answers while a search is still running, and claims no pass", async () => {
    const page = await open(await exported("test/integration/page/fixtures/endless.mjs"));
    await page.getByRole("button", { name: "Hint" }).click();
    await sees(page.locator(".advice"), "Searching…");
    for (const _ of [1, 2]) await move(page, "count").click();
    await sees(page, "1 → 2");
    expect(await page.locator(".property-note").textContent()).toBe("checking…");
    expect(await page.locator(".properties .light").textContent()).toBe("?");
  });
});
