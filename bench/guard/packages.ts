// LangGraph.js and the database drivers are not dependencies of rmc. The guard's tests and benchmarks install pinned
// versions for themselves, in test/integration/guard.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { packagePath } from "../../src/host/package.ts";

export const folder = packagePath("test/integration/guard");

// biome-ignore lint/suspicious/noExplicitAny: these packages are absent when rmc is compiled, and so are their types.
export type Untyped = any;

export type Packages = Record<"langgraph" | "SqliteSaver" | "PostgresSaver" | "Database" | "pg", Untyped>;

const stamp = join(folder, "node_modules/.stamp");
const lock = join(folder, ".installing");

/** Installs the packages if need be, which compiles better-sqlite3 where no binary can be downloaded. */
export async function loadPackages(): Promise<Packages> {
  const wanted = createHash("sha256")
    .update(readFileSync(join(folder, "package-lock.json")))
    .update(process.versions.modules)
    .digest("hex");
  const isInstalled = (): boolean => existsSync(stamp) && readFileSync(stamp, "utf8") === wanted;
  while (!isInstalled()) {
    if (!takeLock()) {
      await sleep(500);
      continue;
    }
    try {
      if (isInstalled()) break;
      const options = { cwd: folder, stdio: ["ignore", 2, 2] as ["ignore", 2, 2] };
      execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"], options);
      execFileSync("npm", ["rebuild", "better-sqlite3", "--loglevel=error"], options);
      writeFileSync(stamp, wanted);
    } finally {
      rmSync(lock, { force: true });
    }
  }
  for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"]) process.env[name] = "false";
  delete process.env.LANGCHAIN_TRACING;
  return import(pathToFileURL(join(folder, "packages.mjs")).href);
}

/** Test files start side by side. The lock names its process, so one that was killed does not block the next. */
function takeLock(): boolean {
  try {
    writeFileSync(lock, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  try {
    process.kill(Number(readFileSync(lock, "utf8")) || process.pid, 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ESRCH") rmSync(lock, { force: true });
  }
  return false;
}
