import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { findPrograms, skipPostgres } from "../../support/postgres.ts";
import { endingsOf, useServer, verdictsOf, withClients } from "./sql-support.ts";
import { postgres, rmc } from "./support.ts";

const fixture = (name) => join(import.meta.dirname, "fixtures/sql", name);
const [SCHEMA, HARD_SCHEMA] = ["schema.sql", "hard-schema.sql"].map((name) => readFileSync(fixture(name), "utf8"));
const ORMS = ["drizzle", "kysely", "knex", "prisma"];
const SEEDS = Array.from({ length: Number(process.env.RMC_SQL_SEEDS ?? 1) }, (_, seed) => seed + 1);
const EPOCH = Date.UTC(2025, 0, 1);
const env = { DATABASE_URL: "postgres://db/shop" };

const output = async (program, args, more = {}) =>
  (await promisify(execFile)(program, args, { cwd: import.meta.dirname, env: { ...process.env, ...more } })).stdout;
const lifeOf = (setup, server, run, more = {}) => ({
  services: { db: postgres(setup, { server }) },
  env,
  processes: { app: { run } },
  maxSteps: 500,
  timeouts: 0,
  ...more,
});
const resultsOf = async (spec) => (await endingsOf(spec, (s) => s.processes.app[0].result)).map((it) => JSON.parse(it));

describe.skipIf(skipPostgres)("SQL in a scenario", () => {
  const server = useServer();
  const ENGINES = [
    ["a server", () => server.url],
    ["PGlite", () => undefined],
  ];

  const RUNS = [
    ["pg", "features", 0],
    ...["pg", ...ORMS].flatMap((library, at) => SEEDS.map((seed) => [library, "workload", 5 * seed + at])),
  ];
  const plainLines = new Map();

  beforeAll(async () => {
    // Generating a client needs no engine, but Prisma would download one unless it is shown a file.
    const quiet = {
      CHECKPOINT_DISABLE: "1",
      PRISMA_HIDE_UPDATE_MESSAGE: "1",
      PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
    };
    const generate = [
      "node_modules/prisma/build/index.js",
      "generate",
      "--no-hints",
      "--schema",
      fixture("schema.prisma"),
    ];
    await output(process.execPath, generate, quiet);
    const typescript = new URL("../../../scripts/typescript.mjs", import.meta.url).href;
    for (const [library, name, seed] of RUNS) {
      const args = [fixture("plain.mjs"), pathToFileURL(fixture(`${library}.mjs`)).href, name, String(seed)];
      if (library === "prisma") args.unshift("--import", typescript);
      const printed = await output(process.execPath, args, { DATABASE_URL: await server.database(SCHEMA) });
      plainLines.set(seed, JSON.parse(printed));
    }
  });

  test("the workloads meet each kind of violation, a rollback and a commit", () => {
    for (const [, , seed] of RUNS.slice(1)) {
      const text = plainLines.get(seed).join("\n");
      for (const code of ["23505", "23503", "23514"]) expect(text).toContain(code);
    }
    const all = [...plainLines.values()].flat().join("\n");
    for (const name of ["transaction", "savepoint"]) {
      expect(all).toMatch(new RegExp(`^${name}: error.*UNDONE`, "m"));
      expect(all).toMatch(new RegExp(`^${name}: (?!error)`, "m"));
    }
  });

  describe.each(ENGINES)("on %s", (_, url) => {
    test.each(RUNS)("%s gives what it gives with no rmc: %s %i", async (library, name, seed) => {
      const run = async (_, { load }) => (await load(fixture(`${library}.mjs`)))[name](seed);
      expect(await resultsOf(lifeOf(SCHEMA, url(), run))).toEqual([plainLines.get(seed)]);
    });

    test("now() stays at the start of its transaction, and every reading is of the scenario's clock", async () => {
      const readings = [
        "now()",
        "current_timestamp",
        "localtimestamp(3)",
        "pg_catalog.clock_timestamp()",
        "'now'::timestamptz",
        "timestamptz 'now'",
        "date '2000-01-01' + age(coalesce(null, date '2000-01-01'))",
      ];
      const text = `select ${readings.map((reading) => `extract(epoch from ${reading})::int - ${EPOCH / 1000}`)}`;
      const run = async ({ db }) => {
        const client = await db.connect();
        await client.query("begin");
        return (await client.query({ text, rowMode: "array" })).rows[0];
      };
      expect(await resultsOf(lifeOf(SCHEMA, url(), run, { delays: ["5s"] }))).toEqual([
        [0, 0, 0, 0, 0, 0, 0],
        [0, 0, 0, 5, 0, 0, 0],
        [5, 5, 5, 5, 5, 5, 0],
      ]);
    });
  });

  describe("on PGlite alone", () => {
    test.each(ORMS)("a lost update through %s is found, at the lines of its own file", async (library) => {
      const file = fixture(`${library}.mjs`);
      const processes = { app: { copies: 2, run: async (_, { load }) => (await load(file)).increment() } };
      const report = await rmc.check(
        rmc
          .scenario(lifeOf(SCHEMA, undefined, undefined, { processes }))
          .invariant(
            "counted",
            (s) => s.processes.app.some((it) => it.status !== "done") || s.db.tables.owners[0].score === 2,
          ),
      );
      expect(verdictsOf(report)).toEqual({ "NO-THROW": "holds", counted: "violated" });
      const lines = readFileSync(file, "utf8").split("\n");
      const placeOf = (mark) =>
        `${relative(process.cwd(), file)}:${lines.findIndex((line) => line.endsWith(mark)) + 1}`;
      const { steps } = report.properties.find(({ id }) => id === "counted").trace;
      const placesOf = (pattern) => steps.filter(({ text }) => pattern.test(text)).map(({ scene }) => scene.at);
      expect(placesOf(/select.*owners/i)).toEqual([placeOf("// reads"), placeOf("// reads")]);
      expect(placesOf(/update.*owners/i)).toEqual([placeOf("// writes"), placeOf("// writes")]);
    });

    test("ids are repeatable and differ between lives, and times follow the scenario's clock", async () => {
      const run = async (_, { load }) => void (await (await load(fixture("prisma.mjs"))).issue());
      const search = () =>
        endingsOf(lifeOf(SCHEMA, undefined, run, { crashes: 1, delays: ["1h"] }), (s) => s.db.tables.tokens);
      const endings = await search();
      expect(await search()).toEqual(endings);
      const tables = endings.map((json) => JSON.parse(json));
      expect(new Set(tables.map((rows) => rows.length))).toEqual(new Set([1, 2]));
      for (const rows of tables) {
        for (const column of ["id", "key", "secret"])
          expect(new Set(rows.map((row) => row[column])).size).toBe(rows.length);
        expect(rows.map(({ n }) => n).sort()).toEqual([1, 2].slice(0, rows.length));
      }
      for (const column of ["made", "seen"]) {
        const times = tables.flat().map((row) => Date.parse(row[column]) - EPOCH);
        expect(new Set(times)).toEqual(new Set([0, 3_600_000]));
      }
    });

    test.each([
      ["lastval", ["insert into owners (name) values ('x')", "select lastval()"]],
      ["currval", ["insert into owners (name) values ('x')", "begin", "select currval('owners_id_seq')"]],
      ["changes the schema", ["alter table owners alter score set default 1"]],
    ])("what rmc cannot answer truthfully is an error: %s", async (words, statements) => {
      const run = async ({ db }) => {
        for (const sql of statements) await db.query(sql).catch(() => {});
      };
      const refusal = { code: "unsupported", message: expect.stringContaining(words) };
      await expect(resultsOf(lifeOf(SCHEMA, undefined, run))).rejects.toMatchObject(refusal);
    });
  });

  describe("rows are put back as they were", () => {
    const ODD = `"Odd schema"."it's ""odd"""`;
    const SCRIPTS = [
      [
        "insert into users (email, boss) values ('bob@example.com', 1) returning *",
        `update ${ODD} set "rows" = "rows" + 1`,
        "update readings set region = 'south' where id = 1",
      ],
      [
        "insert into users (email) values ('BOB@example.com') returning *",
        "insert into readings (region) values ('north'); insert into keys default values; insert into ticks default values",
        "delete from users where id = 1",
      ],
    ];
    const TABLES = ["users", ODD, "readings_north", "readings_rest", "audit", "ticks", "emails"];
    const CONTENTS = `select ${TABLES.map((table) => `array(select t::text from ${table} t order by 1)`)},
      (select count(distinct id) + sum(length(salt)) from keys), encode(digest('a', 'sha1'), 'hex')`;
    const replyTo = (db, text) =>
      db.query({ text, rowMode: "array" }).then(
        ({ rows }) => rows ?? null,
        ({ code, constraint }) => [code, constraint],
      );
    const ordersOf = (a, b) =>
      a * b === 0
        ? [[...Array(a).fill(0), ...Array(b).fill(1)]]
        : [...ordersOf(a - 1, b).map((rest) => [0, ...rest]), ...ordersOf(a, b - 1).map((rest) => [1, ...rest])];
    const setups = { "its schema": HARD_SCHEMA };
    let expected: string[];

    beforeAll(async () => {
      const url = await server.database(HARD_SCHEMA);
      setups["pg_dump's output"] = await output(join(findPrograms(), "pg_dump"), ["--inserts", url]);
      const sequences = `select format('select setval(%L, %s, %L)', sequencename, coalesce(last_value, 1), last_value is not null)
        from pg_sequences`;
      const endings = await withClients(url, 1, async (client) => {
        const rewind = (await replyTo(client, sequences)).join(";");
        const all = [];
        for (const order of ordersOf(3, 3)) {
          const replies = [[], []];
          await client.query(`${rewind}; begin`);
          for (const side of order) {
            await client.query("savepoint a");
            const reply = await replyTo(client, SCRIPTS[side][replies[side].length]);
            if (typeof reply?.[0] === "string") await client.query("rollback to a");
            replies[side].push(reply);
          }
          all.push(JSON.stringify([replies, await replyTo(client, CONTENTS)]));
          await client.query("rollback");
        }
        return all;
      });
      expected = [...new Set(endings)].sort();
    });

    const cases = ENGINES.flatMap(([engine, url]) =>
      ["its schema", "pg_dump's output"].map((from) => [engine, from, url]),
    );
    test.each(cases)("on %s, from %s", async (_, from, url) => {
      const write = async ({ db }, { copy }) => {
        const replies = [];
        for (const sql of SCRIPTS[copy]) replies.push(await replyTo(db, sql));
        return replies;
      };
      const processes = {
        writer: { copies: 2, run: write },
        reader: {
          when: (s) => s.processes.writer.every((it) => it.status === "done"),
          run: ({ db }) => replyTo(db, CONTENTS),
        },
      };
      const seen = new Set();
      const read = ({ processes, db }) => {
        seen.add(db.tables.readings.map(({ id, region }) => `${id} ${region}`).join());
        return [processes.writer.map(({ result }) => result), processes.reader[0].result];
      };
      expect(await endingsOf(lifeOf(setups[from], url(), undefined, { processes }), read)).toEqual(expected);
      expect([...seen]).toEqual(["1 south,2 north"]);
    });
  });
});
