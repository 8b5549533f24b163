// Bundles the page into dist/src/ui/assets. The build runs this after tsc.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { asFunction } from "../dist/src/ui/script.js";
import { root } from "./project.mjs";

const page = join(root, "src/ui/page");
const outdir = join(root, "dist/src/ui/assets");
const withoutNode = {
  name: "without-node",
  setup: ({ onResolve }) => onResolve({ filter: /^\.\/immutable\.ts$/ }, () => ({ path: join(page, "immutable.ts") })),
};
const common = { plugins: [withoutNode], outdir, logLevel: "warning", legalComments: "none", metafile: true };

const bundles = await Promise.all([
  build({ ...common, ...asFunction("rmcPage", "rmcPage();"), entryPoints: { page: join(page, "main.tsx") } }),
  build({ ...common, ...asFunction("rmcEngine"), entryPoints: { engine: join(page, "worker/main.ts") } }),
  build({ ...common, bundle: true, minify: true, entryPoints: { page: join(page, "styles/index.css") } }),
]);
for (const name of ["index.html", "icon.svg"]) copyFileSync(join(page, name), join(outdir, name));

// The bundles hold other people's code, and an export passes it on, so their licences go with it.
const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((path) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []));
const notices = [...packages.add("xxhash-wasm")].sort().map((name) => {
  const folder = join(root, "node_modules", name);
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name}\n\n${readFileSync(join(folder, file), "utf8")}`;
});
writeFileSync(join(outdir, "licenses.txt"), notices.join("\n\n"));
