import { existsSync, openAsBlob } from "node:fs";
import { mkdir } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { PGlite } from "@electric-sql/pglite";
import writeFileAtomic from "write-file-atomic";
import { installedPackageOf, manifestIn } from "../../../host/load/installed.ts";
import { messagesIn } from "../protocol/wire.ts";
import type { Backend, SqlEngine } from "./engine.ts";

/** The defaults take a few hundred megabytes more. */
const SMALL = ["shared_buffers=4MB", "max_connections=5", "min_wal_size=2MB", "max_wal_size=8MB"];

/** `path` is that of the package's CommonJS entry. */
export async function openPglite(path: string, setupSql: string): Promise<SqlEngine> {
  const require = createRequire(path);
  const extensions: Record<string, never> = {};
  for (const [, given] of setupSql.matchAll(/\bcreate\s+extension\s+(?:if\s+not\s+exists\s+)?"?([\w-]+)/gi)) {
    const name = given.toLowerCase().replace("-", "_");
    try {
      extensions[name] = require(`@electric-sql/pglite/contrib/${name}`)[name] as never;
    } catch {
      // It is built in, or else the statement fails, and that error has its line.
    }
  }
  const lite: typeof PGlite = require(path).PGlite;
  const loadDataDir = await emptyCluster(lite, path);
  await collectGarbage();
  const database = await lite.create({ extensions, loadDataDir });
  void collectGarbage();
  const own: Backend = {
    pid: 0,
    send: async (packet) => messagesIn(Buffer.from(database.execProtocolRawSync(packet))),
  };
  return { own, connect: async () => own, close: async () => {} };
}

/** `initdb` takes seconds and 400 MiB, so its result is kept where build tools keep theirs. */
async function emptyCluster(lite: typeof PGlite, path: string): Promise<Blob> {
  const folder = installedPackageOf(path)?.folder ?? dirname(path);
  const file = join(folder, `../../.cache/rmc/pglite-${manifestIn(folder).version}.tar`);
  if (existsSync(file)) return openAsBlob(file);
  const initDbStartParams = ["--no-sync", "--wal-segsize=1", ...SMALL.flatMap((setting) => ["-c", setting])];
  const database = await lite.create({ initDbStartParams });
  await collectGarbage();
  const archive = Buffer.from(await (await database.dumpDataDir("none")).arrayBuffer());
  await database.close();
  // The folder may be read-only.
  await mkdir(dirname(file), { recursive: true })
    .then(() => writeFileAtomic(file, archive, { fsync: false }))
    .catch(() => {});
  return existsSync(file) ? openAsBlob(file) : new Blob([archive]);
}

/** V8 frees a WebAssembly memory only at the second collection. */
async function collectGarbage(): Promise<void> {
  globalThis.gc?.();
  await sleep(10);
  globalThis.gc?.();
}
