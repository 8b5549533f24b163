// Installs and builds whatever is missing or out of date.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest, isFresh, root, run, sources } from "./project.mjs";

if (!isFresh("node_modules/.stamp", ["package-lock.json"])) {
  console.error("Installing dependencies…");
  const flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  run("npm", ["ci", ...flags], { shell: process.platform === "win32" });
  writeFileSync(join(root, "node_modules/.stamp"), digest(["package-lock.json"]));
}
if (!isFresh("dist/.stamp", sources)) {
  console.error("Building…");
  await import("./build.mjs");
}
