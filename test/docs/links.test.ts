// The manual is read in node_modules too, so each relative link must lead to something that the package ships.
import { readdirSync, readFileSync } from "node:fs";
import { join, posix, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { root } from "../support/files.ts";

const read = (path) => readFileSync(join(root, path), "utf8");

/** The files that npm packs. Asking npm would be slow, and some versions of it would build over dist. */
function shippedFiles() {
  const listed = JSON.parse(read("package.json")).files.filter((entry) => !entry.startsWith("!"));
  return ["README.md", "LICENSE", "package.json", ...listed].flatMap((entry) => {
    if (entry === "LICENSE" || posix.extname(entry) !== "") return [entry];
    return readdirSync(join(root, entry), { recursive: true, withFileTypes: true })
      .filter((each) => each.isFile())
      .map((file) => relative(root, join(file.parentPath, file.name)).replaceAll(sep, "/"))
      .filter((path) => !/\/(node_modules|__pycache__)\//.test(path));
  });
}

const withoutBlocks = (markdown) => markdown.replace(/^ *```[\s\S]*?^ *```$/gm, "");

function linksIn(markdown) {
  const prose = withoutBlocks(markdown).replace(/`[^`]*`/g, "");
  const targets = [...prose.matchAll(/\]\(([^)\s]+)|^\[[^\]]+\]: *(\S+)/gm)].map((match) => match[1] ?? match[2]);
  return targets.filter((target) => !/^[a-z]+:/.test(target));
}

/** The anchors that GitHub gives to a page's headings. */
function anchorsIn(markdown) {
  const slugs = [...withoutBlocks(markdown).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/\]\([^)]*\)|[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const repeats = slugs.slice(0, index).filter((earlier) => earlier === slug).length;
    return repeats === 0 ? slug : `${slug}-${repeats}`;
  });
}

const shipped = shippedFiles();

function deadLinks(page, markdown) {
  return linksIn(markdown).filter((link) => {
    const [file, anchor] = link.split("#");
    const path = file === "" ? page : posix.join(posix.dirname(page), decodeURI(file)).replace(/\/$/, "");
    if (!shipped.some((each) => each === path || each.startsWith(`${path}/`))) return true;
    return anchor !== undefined && path.endsWith(".md") && !anchorsIn(read(path)).includes(anchor);
  });
}

test.each(shipped.filter((path) => path.endsWith(".md")))("the links in %s work inside the package", (page) => {
  expect(deadLinks(page, read(page))).toEqual([]);
});

test("a missing file, a file that is not shipped and a missing heading are noticed", () => {
  const dead = ["nowhere.md", "../src/entries/index.ts", "explore.md#nowhere", "#nowhere"];
  const alive = ["../LICENSE", "../examples", "explore.md#exit-codes", "#state", "https://example.com/#nowhere"];
  const markdown = [...dead, ...alive].map((link) => `[\`text\`](${link})`).join("\n");
  expect(deadLinks("docs/models.md", markdown)).toEqual(dead);
});
