// The scratch database, the server's password, and what may be wrong with either.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { applications, binIn } from "../../../bench/scenario/project.ts";
import { startPostgres } from "../../support/postgres.ts";
import { pg, postgres, rmc } from "./support.ts";

const PASSWORD = "hunter2";
const cwd = mkdtempSync(join(applications, "lifetime-"));
let [server, admin, url] = [];

beforeAll(async () => {
  server = await startPostgres({ fsync: "off" });
  url = server.url.replace("postgres@", `postgres:${PASSWORD}@`);
  // A pool's `end` does not wait for its sockets, so stopping the server could raise an error in one.
  admin = new pg.Client(server.url);
  await admin.connect();
  await admin.query("create table precious as select 1 as n; create role humble login createdb");
  writeFileSync(
    join(cwd, "count.mjs"),
    `import { scenario } from "rmc";
    import { postgres } from "rmc/scenario/postgres";
    async function run({ db }, { copy }) {
      for (let n = 0; n < Number(process.env.ROWS); n++) await db.query("insert into seen values ($1)", [copy]);
    }
    export default scenario({
      services: { db: postgres("create table seen (copy int)", { server: process.env.SERVER }) },
      processes: { writer: { copies: 2, run } },
    }).invariant("few", (s) => s.db.tables.seen.length !== 2 || process.env.ROWS !== "1");`,
  );
});
afterAll(async () => {
  rmSync(cwd, { recursive: true });
  await admin.end();
  await server.stop();
});

const scratches = async () => (await admin.query("select datname from pg_database where datname like 'rmc%'")).rows;
afterEach(async () => {
  expect(await scratches()).toEqual([]);
  expect((await admin.query("select n from precious")).rows).toEqual([{ n: 1 }]);
});

const command = (args, { rows = 1, at = url, ...options } = {}) =>
  execa(process.execPath, [binIn(applications), ...args], {
    cwd,
    env: { SERVER: at, ROWS: String(rows) },
    reject: false,
    all: true,
    ...options,
  });

const querying = (setup, sql, options = { server: url }) =>
  rmc.scenario({
    services: { db: postgres(setup, options) },
    processes: {
      one: {
        run: ({ db }) =>
          db.query(sql).then(
            () => {},
            () => {},
          ),
      },
    },
  });

test("no command leaves a database, or shows the password", async () => {
  const report = await command(["explore", "count.mjs", "--json"]);
  writeFileSync(join(cwd, "report.json"), report.stdout);
  for (const [args, code] of [
    [["explore", "count.mjs"], 1],
    [["explore", "count.mjs", "--graph"], 1],
    [["replay", "report.json", "count.mjs"], 1],
    [["simulate", "count.mjs", "--walks", "5"], 1],
    [["step", "count.mjs"], 0],
  ]) {
    const { exitCode, all } = await command(args, { input: "" });
    expect([args, exitCode, await scratches()], all).toEqual([args, code, []]);
    expect(report.all + all).not.toContain(PASSWORD);
  }
});

test("Ctrl-C drops the database before the command ends", async () => {
  const running = command(["explore", "count.mjs"], { rows: 40, detached: true });
  await once(running.stderr, "data");
  await vi.waitFor(async () => expect(await scratches()).toHaveLength(1), 20_000);
  process.kill(-running.pid, "SIGINT");
  await once(running, "exit");
  expect(await scratches()).toEqual([]);
  expect((await running).stdout).toContain("Inconclusive");
});

test("it is dropped after a kill too", async () => {
  const running = command(["explore", "count.mjs"], { rows: 40, detached: true });
  await vi.waitFor(async () => expect(await scratches()).toHaveLength(1), 20_000);
  process.kill(-running.pid, "SIGKILL");
  expect((await running).signal).toBe("SIGKILL");
  await vi.waitFor(async () => expect(await scratches()).toEqual([]), 20_000);
});

test("checks may run side by side", async () => {
  const one = querying("create table t (n int)", "insert into t values (1)").eventually(
    "one row",
    (s) => s.db.tables.t.length === 1,
  );
  const reports = await Promise.all([rmc.check(one), rmc.check(one)]);
  expect(reports.map(({ verdict }) => verdict)).toEqual(["holds", "holds"]);
});

test.each([
  ["is not there", undefined, /cannot connect to PostgreSQL: connect ECONNREFUSED/],
  ["lacks the database", (at) => `${at}_${PASSWORD}`, /cannot connect to PostgreSQL: database "…" does not exist/],
  ["gives no superuser", (at) => at.replace("postgres:h", "humble:h"), /`server` needs a superuser/],
  ["has a malformed URL", (at) => at.replace(PASSWORD, `a/${PASSWORD}`), /not a PostgreSQL URL/],
  ["is empty", () => "", /not a PostgreSQL URL/],
])("a server that %s is a clear error", async (_, change, message) => {
  const stopped = change ? undefined : await startPostgres();
  await stopped?.stop();
  const at = stopped ? stopped.url.replace("postgres@", `postgres:${PASSWORD}@`) : change(url);
  const { exitCode, all } = await command(["explore", "count.mjs"], { at });
  expect(exitCode).toBe(2);
  expect(all).toMatch(message);
  expect(all).not.toContain(PASSWORD);
});

test.each(["PGlite", "a server"])("on %s, bad set-up SQL is an error with its line", async (where) => {
  const setup = "\uFEFF-- tables\r\ncreate table a (n int);\r\ncreate table b (\r\n  n intt\r\n);";
  await expect(rmc.check(querying(setup, "", { server: where === "PGlite" ? undefined : url }))).rejects.toThrow(
    /^Line 4 of the set-up SQL failed: type "intt" does not exist.\n +n intt\n +at .*lifetime.test.ts/,
  );
});

test.each([
  ["create role stray", "select 1", "changes a role, which would outlive"],
  ["", "drop database postgres", "reaches beyond its own database"],
  ["", "do $$ begin create role stray; end $$", "changes a role"],
  ["create table t (n int)", "alter table t add m int", "changes the schema"],
  ["", "listen jobs", "waits for notifications"],
  ["", "select txid_current()", "did not repeat itself, at or before `select txid_current()`"],
])("after %j, %j is an error, even if the code catches that", async (setup, sql, message) => {
  await expect(rmc.check(querying(setup, sql))).rejects.toThrow(message);
  expect((await admin.query("select from pg_roles where rolname = 'stray'")).rowCount).toBe(0);
});

test.each([
  [["schema.sql"], "needs the text of the set-up SQL"],
  [["", `postgres://u:${PASSWORD}@host/db`], "{ server: url }"],
  [["", { url: `postgres://u:${PASSWORD}@host/db` }], "server"],
])("postgres(%j) is refused", (args, message) => {
  expect(() => postgres(...args)).toThrow(message);
  expect(() => postgres(...args)).not.toThrow(PASSWORD);
});

test.each([
  ["insert into paid select 1 where not exists (select from paid)", "inconclusive"],
  ["insert into paid select id from orders on conflict do nothing", "holds"],
])("on PGlite, two copies of %j are %s", async (sql, verdict) => {
  const setup = "create table orders as select 1 as id; create table paid (id int unique)";
  const processes = { one: { copies: 2, run: async ({ db }) => void (await db.query(sql)) } };
  expect((await rmc.check(rmc.scenario({ services: { db: postgres(setup) }, processes }))).verdict).toBe(verdict);
});
