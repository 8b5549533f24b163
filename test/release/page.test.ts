import { expect, test } from "vitest";
import { inBrowser } from "../support/browser.ts";
import { stored } from "./stored.ts";

inBrowser("what the page kept", ({ open, home }) => {
  test.each(stored("page/addresses.json"))("the address $address opens", async ({ address, steps }) => {
    const page = await open(home() + address);
    await page.locator("main *").first().waitFor();
    expect(await page.locator(".timeline code").allTextContents()).toEqual(steps);
    expect(await page.getByText("This link is damaged").count()).toBe(0);
    expect(new URL(page.url()).hash).toBe(address);
  });

  test("solved lessons stay solved, and the theme stays", async () => {
    const localStorage = Object.entries(stored("page/storage.json")).map(([name, value]) => ({ name, value }));
    const origins = [{ origin: new URL(home()).origin, localStorage }];
    const page = await open(`${home()}#/learn`, { storageState: { cookies: [], origins } });
    const solved = page.getByRole("link").filter({ hasText: "solved" });
    await solved.first().waitFor();
    const titles = ["The double charge", "Paid, but not written down"];
    expect(await solved.allTextContents()).toEqual(titles.map((title) => expect.stringContaining(title)));
    expect(await page.getByLabel("Dark theme").getAttribute("aria-pressed")).toBe("true");
  });
});
