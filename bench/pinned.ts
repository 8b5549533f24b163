// Frameworks and database drivers are not dependencies of rmc. Tests and benchmarks install pinned versions for
// themselves, each set in a folder of its own.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Installs a folder's packages if need be, and switches off their tracing. Only those in `compiled` run a script. */
export async function installPinned(folder: string, compiled: readonly string[] = []): Promise<void> {
  const wanted = createHash("sha256")
    .update(readFileSync(join(folder, "package-lock.json")))
    .update(process.versions.modules)
    // So that a benchmark never times a driver that CI compiled without optimisation.
    .update(process.env.CFLAGS ?? "")
    .digest("hex");
  await makeOnce(folder, join(folder, "node_modules/.stamp"), wanted, () => {
    const options = { cwd: folder, stdio: ["ignore", 2, 2] as ["ignore", 2, 2] };
    execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"], options);
    for (const name of compiled) execFileSync("npm", ["rebuild", name, "--loglevel=error"], options);
  });
  for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"]) process.env[name] = "false";
  delete process.env.LANGCHAIN_TRACING;
}

/** Calls `make` unless the file `stamp` holds `wanted`. In a folder, one process at a time does so. */
export async function makeOnce(folder: string, stamp: string, wanted: string, make: () => void): Promise<void> {
  const lock = join(folder, ".installing");
  const isMade = (): boolean => existsSync(stamp) && readFileSync(stamp, "utf8") === wanted;
  while (!isMade()) {
    if (!takeLock(lock)) {
      await sleep(500);
      continue;
    }
    try {
      if (isMade()) break;
      make();
      writeFileSync(stamp, wanted);
    } finally {
      rmSync(lock, { force: true });
    }
  }
}

/** Test files start side by side. The lock names its process, so one that was killed does not block the next. */
function takeLock(lock: string): boolean {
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
