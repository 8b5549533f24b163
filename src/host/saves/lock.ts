import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { RmcError } from "../../base/errors.ts";

/** A lock from another machine cannot be asked whether it is alive, so it counts as dead after this long untouched. */
const LEASE_MILLISECONDS = 120_000;
const LOCK = /^lock\.(\d+)\.([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.(.*)$/;

export interface Lock {
  renew(): void;
  release(): void;
}

/**
 * Takes a folder for one search. Each taker first leaves a file of its own and then looks for others, so two can
 * never both succeed, and a killed process leaves nothing that has to be cleared by hand.
 */
export function lockFolder(folder: string): Lock {
  const host = encodeURIComponent(hostname());
  const own = join(folder, `lock.${process.pid}.${randomUUID()}.${host}`);
  const release = (): void => rmSync(own, { force: true });
  writeFileSync(own, "");
  for (const name of readdirSync(folder)) {
    const [, pid, , owner] = LOCK.exec(name) ?? [];
    const path = join(folder, name);
    if (pid === undefined || path === own) continue;
    const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (owner === host ? isAlive(Number(pid), age) : age < LEASE_MILLISECONDS) {
      release();
      const who = `process ${pid}${owner === host ? "" : ` on ${owner}`}`;
      throw new RmcError(
        "checkpoint-busy",
        `Another search (${who}) is using ${folder}. If it is not, delete ${path}.`,
      );
    }
    rmSync(path, { force: true });
  }
  return { release, renew: () => utimesSync(own, new Date(), new Date()) };
}

function isAlive(pid: number, age: number): boolean {
  // In a container, a restarted process often gets the id of the one that was killed.
  if (pid === process.pid) return age < process.uptime() * 1000;
  try {
    return process.kill(pid, 0) && !isZombie(pid);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** A killed process still takes signals until its parent collects it, which in a container may be never. */
function isZombie(pid: number): boolean {
  try {
    return /\) Z [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
