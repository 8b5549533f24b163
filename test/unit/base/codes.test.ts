import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkSync, family, model, t } from "../../../src/entries/index.ts";
import { root } from "../../support/files.ts";

const read = (path) => readFileSync(join(root, path), "utf8");
const quoted = (text, quote) =>
  [...text.matchAll(new RegExp(`${quote}([a-z-]+)${quote}`, "g"))].map(([, code]) => code);
const firstColumn = (page) => page.match(/^\| `(?!code`)[^|]*/gm).join();

test("the docs have one row for each error code, and no other", () => {
  const [, kinds, others] = /type NameKind =([^;]*);(.*)/s.exec(read("src/base/codes.ts").replace(/^\s*\/?\*.*/gm, ""));
  const codes = [...quoted(kinds, '"').map((kind) => `unknown-${kind}`), ...quoted(others, '"')];
  const guards = /^## Errors$.*?^## /ms.exec(read("docs/guard-reference.md"))[0];
  expect(quoted(firstColumn(read("docs/errors.md") + guards), "`").sort()).toEqual(codes.sort());
});

test("a user's own name never becomes part of a code", () => {
  const build = () => model({ state: { on: t.bool }, init: { on: true } });
  const lamp = family({ name: "lamp", params: { hue: "red" }, about: { hue: { choices: ["red"] } }, build });
  const error = expect.objectContaining({ code: "unknown-value", message: expect.stringContaining("value of hue") });
  expect(() => checkSync(lamp, { params: { hue: "blue" } })).toThrow(error);
});
