import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { rmc } from "../../support/cli.ts";
import { scratch } from "../../support/files.ts";

/** The address of a site that `rmc ui` has exported. */
export async function exported(...args) {
  const folder = scratch();
  expect(await rmc(["ui", ...args, "--export", folder])).toMatchObject({ code: 0 });
  return pathToFileURL(join(folder, "index.html")).href;
}

export const fixture = (name) => `test/integration/page/fixtures/${name}`;
export const sees = (page, text) => page.getByText(text).first().waitFor();
export const move = (page, label) => page.locator(".move", { has: page.locator("code", { hasText: label }) }).first();
export const steps = (page) => page.locator(".timeline code").allTextContents();

export async function take(page, ...labels) {
  for (const label of labels) await move(page, new RegExp(`^${label.replaceAll(/[().]/g, "\\$&")}`)).click();
}

/** Firefox takes a value as changed only if it was typed. */
export async function enter(page, label, value) {
  const field = page.getByLabel(label, { exact: true });
  await field.selectText();
  await field.pressSequentially(value);
  await field.press("Enter");
}
