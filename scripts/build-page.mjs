// Bundles the page into dist/src/ui/assets. The build runs this after tsc.
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { asFunction } from "../dist/src/ui/script.js";
import { root } from "./project.mjs";

const page = join(root, "src/ui/page");
const outdir = join(root, "dist/src/ui/assets");
const common = { outdir, logLevel: "warning", legalComments: "eof" };

await Promise.all([
  build({ ...common, ...asFunction("rmcPage", "rmcPage();"), entryPoints: { page: join(page, "main.tsx") } }),
  build({ ...common, ...asFunction("rmcEngine"), entryPoints: { engine: join(page, "worker/main.ts") } }),
  build({ ...common, bundle: true, minify: true, entryPoints: { page: join(page, "styles/index.css") } }),
]);
for (const name of ["index.html", "icon.svg"]) copyFileSync(join(page, name), join(outdir, name));
