// What the set-up scripts share. They run before anything is installed, so they use only Node.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** Everything that `dist` is built from. */
export const sources = [
  ...["src", "models", "properties", "workers", "bench", "scripts"],
  ...["tsconfig.json", "tsconfig.types.json", "rolldown.config.mjs", "package.json"],
];

/** Runs a command in the project, keeping stdout free for results. Exits with 2 if it fails. */
export function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ["ignore", 2, 2], ...options });
  if (status === 0) return;
  console.error(`rmc: set-up failed at "${[command, ...args].join(" ")}"${error ? `: ${error.message}` : ""}`);
  process.exit(2);
}

/** A digest of the names and contents of files and folders in the project. */
export function digest(paths) {
  const hash = createHash("sha256");
  const add = (path) => {
    const full = join(root, path);
    if (!existsSync(full)) return;
    if (statSync(full).isDirectory()) for (const name of readdirSync(full).sort()) add(join(path, name));
    else hash.update(path).update(readFileSync(full));
  };
  for (const path of paths) add(path);
  return hash.digest("hex");
}

/** Whether the stamp file records the present contents of `paths`. */
export function isFresh(stamp, paths) {
  return existsSync(join(root, stamp)) && readFileSync(join(root, stamp), "utf8") === digest(paths);
}
