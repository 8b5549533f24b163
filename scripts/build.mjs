// Builds dist: the bundles, their types and the page.
import { chmodSync, cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import bundles from "../rolldown.config.mjs";
import { licencesFor } from "./licences.mjs";
import { digest, root, run, sources } from "./project.mjs";

const dist = join(root, "dist");
const node = (...args) => run(process.execPath, args);

process.chdir(root);
rmSync(dist, { recursive: true, force: true });
const [{ output }] = await build(bundles);
writeFileSync(join(dist, "licenses.txt"), licencesFor(output.flatMap(({ moduleIds = [] }) => moduleIds)));
chmodSync(join(dist, "esm/bin.js"), 0o755);

node("node_modules/typescript/bin/tsc", "--project", "tsconfig.types.json");
cpSync(join(dist, "esm/types"), join(dist, "cjs/types"), { recursive: true });
writeFileSync(join(dist, "cjs/types/package.json"), '{ "type": "commonjs" }\n');

node("--import", "./scripts/typescript.mjs", "scripts/build-page.mjs");
writeFileSync(join(dist, ".stamp"), digest(sources));
