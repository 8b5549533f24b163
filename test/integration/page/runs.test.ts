// The page never loses a run.
import { expect, test } from "vitest";
import { inBrowser } from "../../support/browser.ts";
import { enter, exported, sees, steps, take } from "./support.ts";

const REPLAYED = ["run", "crash(replay)", "run", "interrupt", "resume(A)", "run"];
const runs = async (page) => (await page.locator(".branches button").allTextContents()).map((name) => name.trim());
const link = (page, name) => page.getByRole("link", { name }).first();

inBrowser("the page", ({ open, home }) => {
  test("gives a run back when its settings come back", async () => {
    const page = await open(home());
    await page.getByLabel("replay-on-crash").check();
    await take(page, ...REPLAYED);
    await page.getByLabel("replay-on-crash").uncheck();
    await sees(page, "2 / 2");
    await page.getByLabel("replay-on-crash").check();
    await sees(page, "6 / 6");
    for (const [value, shown] of [
      ["0", "1 / 1"],
      ["2", "6 / 6"],
    ]) {
      await enter(page, "crashes", value);
      await sees(page, shown);
    }
    expect(await steps(page)).toEqual(REPLAYED);

    await page.locator(".properties li", { hasText: "EO" }).first().getByRole("button").click();
    await sees(page, "/ 3");
    await link(page, "Fault matrix").click();
    await page.getByRole("button", { name: "Play how replay-on-crash breaks CO" }).click();
    await sees(page, "shortest way to break CO");
    await page.locator(".branches button", { hasText: "Run 1" }).press("Enter");
    await expect.poll(() => steps(page)).toEqual(REPLAYED);
  });

  test("keeps branches through a reload, Back and Forward, the matrix and the lessons", async () => {
    const page = await open(home());
    await take(page, "run", "interrupt", "resume(A)");
    await page.getByRole("button", { name: "Undo" }).click();
    await take(page, "resume(B)");
    const both = ["Run 1: resume(A) at step 3, 3 steps in all", "Run 2: resume(B) at step 3, 3 steps in all"];
    const detours = [
      () => page.reload(),
      () =>
        link(page, "Fault matrix")
          .click()
          .then(() => page.evaluate(() => history.back())),
      () =>
        page
          .evaluate(() => history.forward())
          .then(() => sees(page, "Which fault"))
          .then(() => page.evaluate(() => history.back())),
      () =>
        link(page, "Lessons")
          .click()
          .then(() => page.reload())
          .then(() => link(page, "Explore").click()),
    ];
    for (const detour of detours) {
      await detour();
      await sees(page, "3 / 3");
      expect([await runs(page), (await steps(page))[2]]).toEqual([both, "resume(B)"]);
    }
  });

  test("goes to a step of the run when its state is clicked, and explains settings where they are", async () => {
    const page = await open(`${home()}#/explore?step=run&step=crash&step=crash&step=interrupt`);
    await page.locator(".vertex.visited").nth(2).dispatchEvent("click");
    await sees(page, "2 / 4");
    expect(await runs(page)).toEqual([]);

    await enter(page, "gate", "9");
    await sees(page.locator(".settings .refusal"), "gate must be at most tasks (3)");
    for (const fault of ["replay-on-crash", "no-recovery"]) await page.getByLabel(fault).first().check();
    await sees(page.locator(".settings"), "replay-on-crash has no effect: no-recovery overrides it.");
  });

  test("keeps what one tab has solved when an older one solves more", async () => {
    const older = await open(`${home()}#/learn/pc`);
    const newer = await older.context().newPage();
    await newer.goto(`${home()}#/learn/eo?step=run&step=crash&step=run`);
    await sees(newer, "Solved");
    await take(newer, "interrupt");
    await sees(newer, "You did it in 3 steps");
    await older.bringToFront();
    await take(older, "run", "crash", "skim");
    await sees(older, "Solved");
    await link(older, "Lessons").click();
    await expect.poll(() => older.locator(".contents .chip").count()).toBe(2);
  });

  test("shows a workflow's repair at work", async () => {
    const run = ["read", "fire", "crash", "recover", "read", "fire"].map((step) => `step=${step}`).join("&");
    const page = await open(`${home()}#/learn/window?${run}`);
    await sees(page.locator(".lights"), "effect exactly-once");
    await sees(page, "You did it");
    await link(page, "Switch the fault off").click();
    for (const text of ["intent recorded", "held for an operator"]) await sees(page.locator(".lanes"), text);
  });

  test("lets a learner break real code, and judges the fix that they pick", async () => {
    const page = await open(`${home()}#/learn/lost-reply`, { viewport: { width: 360, height: 700 } });
    await take(page, "start", "lost reply", "card.charge");
    await sees(page.locator(".here-line"), "await card.charge(order);");
    expect((await page.locator(".caption .bad").boundingBox()).y).toBeGreaterThanOrEqual(0);
    await sees(page, "You did it");
    await link(page, "Wait five seconds").click();
    await sees(page, "That does not fix it");
    await page.reload();
    await sees(page, "That does not fix it");
    await link(page, "Send the same idempotency key").click();
    await sees(page, "None breaks charged once.");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
  });

  test("plays a scenario's counterexample, with a lane for each process and the line of each call", async () => {
    const page = await open(await exported("examples/lessons/late-answer.ts"));
    await sees(page, "only what was approved violated");
    expect(await page.locator(".scene-head b").allTextContents()).toEqual(["delivery 0", "delivery 1", "Source"]);
    const last = await page.locator(".scene [aria-current]").textContent();
    for (const part of ['bank.perform("close-account")', "await bank.perform(action);", "late-answer.ts:37"])
      expect(last).toContain(part);
    await page.getByRole("button", { name: "can break" }).click();
    await sees(page, "2 / 5");
  });
});
