// The design of docs/internals.md, as rules on imports and names. Type-only and dynamic imports count too.
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { root } from "../support/files.ts";

/** A layer imports only from those before it. */
const LAYERS = [
  ...["src/base", "src/model", "src/results", "src/search", "src/formats", "src/guard", "properties", "models"],
  ...["src/host", "src/tools", "src/web", "src/cli", "src/entries", "workers", "bench"],
];
const MODEL_API = ["src/model/index.ts", "src/guard/core", "src/base/units.ts"];
/** Some layers may use even less. */
const ONLY = {
  "src/formats": ["src/base", "src/model", "src/results"],
  "src/guard": ["src/base"],
  properties: MODEL_API,
  models: [...MODEL_API, "properties"],
  "src/host": ["src/base", "src/model", "src/results", "src/search", "src/formats"],
};
/** These run in a browser too. */
const PORTABLE = ["src/base", "src/model", "src/results", "src/search", "src/formats", "properties", "models"];

const isIn = (path, folder) => path === folder || path.startsWith(`${folder}/`);
const layerOf = (path) => LAYERS.find((layer) => isIn(path, layer));

const sources = new Map(
  ["src", "models", "properties", "workers", "bench"].flatMap((top) =>
    readdirSync(join(root, top), { recursive: true })
      .filter((name) => /\.tsx?$/.test(name))
      .map((name) => [posix.join(top, name.replaceAll("\\", "/")), readFileSync(join(root, top, name), "utf8")]),
  ),
);

function specifiersIn(text) {
  return [...text.matchAll(/(?:\bfrom |\bimport ?\(?)"([^"]+)"/g)].map((match) => match[1]);
}

function importsOf(files) {
  return [...files].flatMap(([from, text]) =>
    specifiersIn(text)
      .filter((specifier) => specifier.startsWith("."))
      .map((specifier) => [from, posix.join(posix.dirname(from), specifier)])
      .filter(([, to]) => files.has(to)),
  );
}

function wrongWay(imports) {
  const isAllowed = ([from, to]) => {
    const layer = layerOf(from);
    return [layer, ...(ONLY[layer] ?? LAYERS.slice(0, LAYERS.indexOf(layer)))].some((folder) => isIn(to, folder));
  };
  return imports.filter((edge) => !isAllowed(edge)).map((edge) => edge.join(" → "));
}

/** An import joins the two siblings, files or folders, at which its paths part. No siblings may form a cycle. */
function cycles(imports) {
  const edges = new Map();
  for (const [from, to] of imports) {
    const [one, other] = [from.split("/"), to.split("/")];
    const depth = one.findIndex((part, index) => part !== other[index]) + 1;
    // The layers' own order is the other rule.
    if (layerOf(from) !== layerOf(to)) continue;
    const [source, target] = [one, other].map((parts) => parts.slice(0, depth).join("/"));
    edges.set(source, new Set(edges.get(source)).add(target));
  }
  const found = [];
  const done = new Set();
  const visit = (node, path) => {
    if (path.includes(node)) found.push([...path.slice(path.indexOf(node)), node].join(" → "));
    else if (!done.has(node)) for (const next of edges.get(node) ?? []) visit(next, [...path, node]);
    if (!path.includes(node)) done.add(node);
  };
  for (const node of edges.keys()) visit(node, []);
  return found;
}

test("every file is in a layer", () => {
  expect([...sources.keys()].filter((path) => layerOf(path) === undefined)).toEqual([]);
});

test("no import goes the wrong way", () => {
  expect(wrongWay(importsOf(sources))).toEqual([]);
});

test("no files or folders import each other in a circle", () => {
  expect(cycles(importsOf(sources))).toEqual([]);
});

test("the layers that run in a browser use nothing of Node's", () => {
  const portable = [...sources].filter(([path]) => PORTABLE.includes(layerOf(path)));
  const usesNode = ([, text]) => specifiersIn(text).some((specifier) => /^(node:|#)/.test(specifier));
  expect(portable.filter(usesNode).map(([path]) => path)).toEqual([]);
});

test("an exported name has one meaning", () => {
  const homes = new Map();
  for (const [path, text] of sources) {
    // Each command, and each of the guard's models, fills in the same outline as its siblings.
    const home = ["src/cli/commands", "models/guard"].find((folder) => isIn(path, folder)) ?? path;
    if (isIn(path, "bench")) continue;
    for (const [, name] of text.matchAll(/^export (?:async )?(?:function\*?|class|interface|type|const) (\w+)/gm)) {
      homes.set(name, new Set(homes.get(name)).add(home));
    }
  }
  expect([...homes].filter(([, { size }]) => size > 1).map(([name, paths]) => `${name}: ${[...paths]}`)).toEqual([]);
});

test("the rules notice each kind of fault", () => {
  const imports = importsOf(
    new Map([
      ["src/base/a.ts", 'import type { B } from "../search/b.ts";'],
      ["src/search/b.ts", ""],
      ["src/formats/c.ts", 'await import("../search/b.ts");'],
      ["src/tools/one/d.ts", 'export { e } from "../two/e.ts";'],
      ["src/tools/one/g.ts", ""],
      ["src/tools/two/e.ts", ""],
      ["src/tools/two/f.ts", 'import "../one/g.ts";'],
    ]),
  );
  expect(wrongWay(imports)).toEqual(["src/base/a.ts → src/search/b.ts", "src/formats/c.ts → src/search/b.ts"]);
  expect(cycles(imports)).toEqual(["src/tools/one → src/tools/two → src/tools/one"]);
});
