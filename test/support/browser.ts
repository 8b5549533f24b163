import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";
import { start } from "./cli.ts";

const onPath = (...names) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path));

/** The Chromium on PATH, if there is one. */
export const chromiumPath = onPath("chromium", "chromium-browser", "google-chrome");

const QUIET = {
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.unified": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "network.captive-portal-service.enabled": false,
};
/** A stock Firefox is driven over WebDriver BiDi. Playwright 1.65 sends a command that Firefox 153 ESR lacks. */
const BROWSERS = [
  { name: "Chromium", type: chromium, executablePath: chromiumPath },
  {
    name: "Firefox",
    type: firefox,
    executablePath: onPath("firefox-esr", "firefox"),
    channel: "moz-firefox",
    firefoxUserPrefs: QUIET,
  },
];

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

/** A suite for each browser, with `rmc ui` running at `home()`. */
export function inBrowser(title, defineTests) {
  for (const kind of BROWSERS) inOneBrowser(`${title}, in ${kind.name}`, kind, defineTests);
}

function inOneBrowser(title, { name, type, ...launch }, defineTests) {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  let server: Awaited<ReturnType<typeof startUi>>;

  /** Opens a page. The test fails if it logs an error, opens a dialog or asks for anything but its own files. */
  async function open(url, options = {}) {
    const context = await browser.newContext(options);
    const page = await context.newPage();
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
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  describe(title, () => {
    beforeAll(async () => {
      if (launch.executablePath === undefined) throw new Error(`The browser tests need ${name} on PATH.`);
      [server, browser] = await Promise.all([startUi(), type.launch(launch)]);
    });
    afterAll(() => Promise.all([browser?.close(), server?.stop()]));
    defineTests({ open, name, home: () => server.url });
  });
}
