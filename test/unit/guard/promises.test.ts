// What the guard's pages say about the tests and the model is so.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import guard from "../../../models/guard/index.ts";
import { root } from "../../support/files.ts";

const read = (path) => readFileSync(join(root, path), "utf8");
const page = read("docs/guard-promises.md");

const promises = /^## Promises\n(.*?)^## /ms.exec(page)[1].split(/^### /m).slice(1);

test("the page has its promises", () => expect(promises.length).toBeGreaterThan(5));

test.each(promises.map((text) => [text.split("\n")[0], text]))("%s: each test that it names exists", (_name, text) => {
  const rows = text.split("\n").filter((line) => line.startsWith("|"));
  expect(rows.length).toBeGreaterThan(2);
  for (const row of rows.slice(2)) {
    const [, file, title] = /^\| `(\S+)` +\| (.*?) +\|$/.exec(row);
    const titles = [...read(join("test", file)).matchAll(/(?:\btest|\))\(\s*(["`])(.*?)\1,/g)].map((match) => match[2]);
    expect(titles, file).toContain(title);
  }
});

test("the page counts the model's faults", () => {
  expect(page).toContain(`Each of its ${Object.keys(guard.faults).length} faults`);
});

test("the guide has the sweeper that the reference has, which is the one that is tested", () => {
  const [sweeper] = /^async function sweep\(.*?^}/ms.exec(read("docs/guard-reference.md"));
  expect(read("docs/guard.md")).toContain(sweeper);
});
