import { createRequire } from "node:module";
import type { PGlite } from "@electric-sql/pglite";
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
  const database = await (require(path).PGlite as typeof PGlite).create({
    extensions,
    initDbStartParams: ["--no-sync", "--wal-segsize=1", ...SMALL.flatMap((setting) => ["-c", setting])],
  });
  const own: Backend = {
    pid: 0,
    send: async (packet) => messagesIn(Buffer.from(database.execProtocolRawSync(packet))),
  };
  return { own, connect: async () => own, close: async () => {} };
}
