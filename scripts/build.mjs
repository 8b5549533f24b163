// Compiles the project into dist.
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest, root, run, sources } from "./project.mjs";

rmSync(join(root, "dist"), { recursive: true, force: true });
run(process.execPath, [join(root, "node_modules/typescript/bin/tsc")]);
await import("./build-page.mjs");
await import("./build-hot-paths.mjs");
chmodSync(join(root, "dist/src/cli/main.js"), 0o755);
writeFileSync(join(root, "dist/.stamp"), digest(sources));
