// Bundles the page into dist/page.
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { asFunction } from "../src/web/server/script.ts";
import { licencesFor } from "./licences.mjs";
import { root } from "./project.mjs";

const page = join(root, "src/web/page");
const outdir = join(root, "dist/page");
const common = { outdir, logLevel: "warning", legalComments: "none", metafile: true };

const bundles = await Promise.all([
  build({ ...common, ...asFunction("rmcPage", "rmcPage();"), entryPoints: { page: join(page, "main.tsx") } }),
  build({ ...common, ...asFunction("rmcEngine"), entryPoints: { engine: join(page, "worker/main.ts") } }),
  build({ ...common, bundle: true, minify: true, entryPoints: { page: join(page, "styles/index.css") } }),
]);
for (const name of ["index.html", "icon.svg"]) copyFileSync(join(page, name), join(outdir, name));

const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
writeFileSync(join(outdir, "licenses.txt"), licencesFor(inputs));
