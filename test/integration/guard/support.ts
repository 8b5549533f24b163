import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { loadPackages } from "../../../bench/guard/packages.ts";
import { startPostgres } from "../../support/postgres.ts";

export const packages = await loadPackages();

export const KINDS = ["sqlite", "postgres"];

/** For one test file: `create(kind)` gives the path or URL of a new, empty database. */
export function useDatabases() {
  const folder = mkdtempSync(join(tmpdir(), "rmc-guard-"));
  const databases = {
    server: undefined,
    file: () => join(folder, randomUUID()),
    async create(kind) {
      if (kind === "sqlite") return databases.file();
      const name = `db_${randomUUID().replaceAll("-", "")}`;
      const client = new packages.pg.Client(databases.server.url);
      await client.connect();
      await client.query(`CREATE DATABASE ${name}`).finally(() => client.end());
      return databases.server.url.replace(/postgres$/, name);
    },
  };
  beforeAll(async () => {
    databases.server = await startPostgres({ fsync: "off" });
  });
  afterAll(async () => {
    await databases.server?.stop();
    rmSync(folder, { recursive: true, force: true });
  });
  return databases;
}

/** Park and Miller's generator. */
export function seeded(seed) {
  let state = seed;
  return (below) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
}
