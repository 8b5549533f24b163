import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";
import { start } from "./cli.ts";

/** The Chromium on PATH, if there is one. */
export const chromiumPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

/** Starts `rmc ui` on a free port. `stop` ends it as Ctrl-C would, and gives its result. */
export async function startUi(args = []) {
  const { child, output, done } = start(["ui", "--no-open", "--port", "0", ...args]);
  const url = await new Promise((settle, fail) => {
    child.stdout.on("data", () => {
      const found = /http:\S+\//.exec(output.stdout);
      if (found) settle(found[0]);
    });
    done.then(({ stderr }) => fail(new Error(stderr)));
  });
  const stop = () => {
    child.kill("SIGINT");
    return done;
  };
  return { url, stop };
}

/** A suite with a browser, and with `rmc ui` running at `home()`. */
export function inBrowser(name, defineTests) {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  let server: Awaited<ReturnType<typeof startUi>>;

  /** Opens a page. The test fails if it logs an error, opens a dialog or asks for anything but its own files. */
  async function open(url, options = {}) {
    const page = await browser.newPage(options);
    const faults = [];
    const home = new URL(".", url).href;
    page.setDefaultTimeout(60_000);
    page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()));
    page.on(
      "request",
      (asked) => [home, "blob:"].some((own) => asked.url().startsWith(own)) || faults.push(asked.url()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  describe(name, () => {
    beforeAll(async () => {
      if (chromiumPath === undefined) throw new Error("The browser tests need Chromium on PATH.");
      server = await startUi();
      browser = await chromium.launch({ executablePath: chromiumPath });
    });
    afterAll(() => Promise.all([browser?.close(), server?.stop()]));
    defineTests({ open, home: () => server.url });
  });
}
