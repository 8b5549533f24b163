import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { builtIn } from "../../models/index.ts";
import { startUi } from "../support/browser.ts";
import { rmc } from "../support/cli.ts";
import { root, scratch } from "../support/files.ts";

test("the server gives only its own files, refuses a busy port, and stops cleanly", async () => {
  const { url, stop } = await startUi();
  onTestFinished(stop);
  const { hostname, port } = new URL(url);
  const statusOf = (path, more = {}) =>
    new Promise((settle, fail) => {
      request({ hostname, port, path, ...more }, (response) => settle(response.resume().statusCode))
        .on("error", fail)
        .end();
    });
  expect(hostname).toBe("127.0.0.1");
  for (const path of ["/", "/page.js?x", "/model.js"]) expect(await statusOf(path)).toBe(200);
  for (const path of ["/package.json", "/../server.js", "/%2e%2e/server.js", "/%", "//", "/constructor"]) {
    expect(await statusOf(path), path).toBe(404);
  }
  expect(await statusOf("/", { method: "POST" })).toBe(405);
  expect(await statusOf("/", { headers: { host: "elsewhere.invalid" } })).toBe(403);

  const second = await rmc(["ui", "--no-open", "--port", port]);
  expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining(`Port ${port} is already in use`) });
  expect(await stop()).toMatchObject({ code: 0, stderr: "" });
});

test("an export replaces an earlier export, but not someone's own site", async () => {
  const folder = scratch();
  for (const model of [...Object.keys(builtIn), "examples/reducer.ts"]) {
    expect((await rmc(["ui", model, "--export", folder])).code).toBe(0);
  }
  for (const name of readdirSync(folder)) expect(readFileSync(join(folder, name), "utf8")).not.toContain(root);
  writeFileSync(join(folder, "index.html"), "mine");
  expect(await rmc(["ui", "--export", folder])).toMatchObject({ code: 2, stderr: expect.stringContaining("its own") });
  expect(readFileSync(join(folder, "index.html"), "utf8")).toBe("mine");
});

test("a model that needs Node is refused, with the line", async () => {
  const folder = scratch();
  const lines = ['import { system } from "rmc";', 'import { EOL } from "node:os";'];
  writeFileSync(join(folder, "m.mjs"), [...lines, "export default system({ init: EOL, next: () => [] });"].join("\n"));
  const { code, stderr } = await rmc(["ui", "m.mjs", "--export", "site"], { cwd: folder });
  expect(code).toBe(2);
  expect(stderr).toMatch(/cannot run in a browser: .*node:os.*m\.mjs:2/);
});
