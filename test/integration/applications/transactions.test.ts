import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { skipPostgres } from "../../support/postgres.ts";
import { seeded } from "./fixtures/sql/random.mjs";
import { endingsOf, useServer, verdictsOf, withClients } from "./sql-support.ts";
import { postgres, rmc } from "./support.ts";

const ROWS = `
  delete from orders; delete from accounts; delete from events; delete from doctors; delete from jobs; delete from kv;
  insert into orders values (1, false);
  insert into accounts values (1, 0), (2, 0);
  insert into doctors values (0, true), (1, true);
  insert into jobs values (1, 0), (2, 0);
  insert into kv values (1, 10), (2, 20);`;
const SETUP = `
  create table orders (id int primary key, paid bool);
  create table accounts (id int primary key, credits int);
  create table events (id text primary key);
  create table doctors (id int primary key, on_call bool);
  create table jobs (id int primary key, runs int);
  create table kv (k int primary key, v int);
  create function pay() returns void language plpgsql as $$ begin
    if not (select paid from orders) then update accounts set credits = credits + 1 where id = 1; update orders set paid = true; end if;
  end $$;
  grant all on all tables in schema public to public;
  ${ROWS}`;

const READ = "select paid from orders where id = 1";
const CREDIT = "update accounts set credits = credits + 1 where id = 1";
const MARK = "update orders set paid = true where id = 1";
const ON_CALL = "select count(*)::int as n from doctors where on_call";
const leave = (id) => `update doctors set on_call = false where id = ${id}`;
const touch = (id) => `update accounts set credits = 1 where id = ${id}`;
const run = (id) => `update jobs set runs = runs + 1 where id = ${id}`;
const NEXT_JOB = "select id from jobs where runs = 0 order by id limit 1";

const unlessThere = (copy) => `insert into events select 'e${copy}' where not exists (select from "events")`;
const claim = (lock) => `update jobs set runs = runs + 1 where id = (${NEXT_JOB} ${lock})`;

const one = async (client, sql) => (await client.query(sql)).rows[0];

async function pay(client, lock = "") {
  if ((await one(client, `${READ} ${lock}`)).paid) return;
  await client.query(CREDIT);
  await client.query(MARK);
}

const inTransaction =
  (work, level = "read committed") =>
  async (client, copy) => {
    for (;;) {
      try {
        await client.query(`begin isolation level ${level}`);
        const result = await work(client, copy);
        await client.query("commit");
        return result;
      } catch (error) {
        if (error.code !== "40001") throw error;
        await client.query("rollback");
      }
    }
  };

const readCommitted = inTransaction((client) => pay(client));
const forUpdate = inTransaction((client) => pay(client, "for update"));
/** The same in two messages, for the searches that faults multiply. */
async function briefly(client) {
  const [, { rows }] = await client.query(`begin; ${READ} for update`);
  await client.query(rows[0].paid ? "commit" : `${CREDIT}; ${MARK}; commit`);
}
const serializable = inTransaction((client) => pay(client), "serializable");
const onConflict = inTransaction(async (client) => {
  if ((await client.query("insert into events values ('e') on conflict do nothing")).rowCount) await pay(client);
});
const transactionLock = inTransaction(async (client) => {
  await client.query("select pg_advisory_xact_lock(1)");
  await pay(client);
});
const triedTransactionLock = inTransaction(async (client) => {
  if (!(await one(client, "select pg_try_advisory_xact_lock(1) as ok")).ok) return 409;
  await pay(client);
});
async function sessionLock(client) {
  await client.query("select pg_advisory_lock(1)");
  await pay(client);
  await client.query("select pg_advisory_unlock(1)");
}
async function triedSessionLock(client) {
  if (!(await one(client, "select pg_try_advisory_lock(1) as ok")).ok) return 409;
  await pay(client);
  await client.query("select pg_advisory_unlock(1)");
}
const goOffCall = async (client, copy) => (await one(client, ON_CALL)).n > 1 && void (await client.query(leave(copy)));
const crosswise = inTransaction(async (client, copy) => {
  for (const id of copy ? [1, 2] : [2, 1]) await client.query(touch(id));
});
const worker = (lock) =>
  inTransaction(async (client) => {
    const job = await one(client, `${NEXT_JOB} ${lock}`);
    if (job) await client.query(run(job.id));
  });

function specOf(server, work, { copies = 2, ...bounds } = {}) {
  const handler = {
    copies,
    async run({ db }, { copy }) {
      const client = await db.connect();
      try {
        return await work(client, copy);
      } finally {
        client.release();
      }
    },
    retryIf: (status) => status === 409,
  };
  return { services: { db: postgres(SETUP, { server }) }, processes: { handler }, ...bounds };
}

const payments = (...args) =>
  rmc
    .scenario(specOf(...args))
    .invariant("once", (s) => s.db.tables.accounts[0].credits <= 1)
    .eventually("credited", (s) => s.db.tables.accounts[0].credits > 0)
    .deadlockFree("live");
const ALL_HOLD = { "NO-THROW": "holds", once: "holds", credited: "holds", live: "holds" };
const propertyOf = (report, id) => report.properties.find((property) => property.id === id);
const storyOf = (report, id) =>
  propertyOf(report, id)
    .trace.steps.map(({ text }) => text)
    .join("\n");

/** Two plain connections, and a third to watch them. `work` gets `send(side, sql)`, and a list of replies for each side. */
async function withPair(server, work) {
  return withClients(await server.database(SETUP), 3, async (watcher, ...clients) => {
    // A scan locks more than an index does, under serializable isolation, and rmc's small tables are scanned.
    for (const client of clients) await client.query("set enable_indexscan = off; set enable_bitmapscan = off");
    const running = [undefined, undefined];
    const replies = [[], []];
    const isBlocked = async (side) =>
      (await one(watcher, `select pg_blocking_pids(${clients[side].processID}) <> '{}' as is`)).is;
    const isStill = async (side) => !running[side] || (!running[1 - side] && (await isBlocked(side)));
    const send = async (side, sql) => {
      // Of two statements in a deadlock, the later one fails.
      const patience = `set deadlock_timeout = '${running[1 - side] ? "1ms" : "1h"}'`;
      await clients[side].query(patience).catch(() => {});
      running[side] = replyTo(clients[side], sql).then((reply) => {
        replies[side].push(reply);
        running[side] = undefined;
      });
      do await Promise.race([...running.filter(Boolean), sleep(1)]);
      while (!((await isStill(0)) && (await isStill(1))));
    };
    const reset = async () => {
      for (const list of replies) list.length = 0;
      await watcher.query(ROWS);
    };
    return work({ send, replies, reset, isWaiting: (side) => running[side] !== undefined, watcher });
  });
}

function replyTo(client, sql) {
  return client.query(sql).then(
    ({ command, rowCount, rows }) => `${command} ${rowCount} ${JSON.stringify(rows)}`,
    ({ code }) => code,
  );
}

// Checks that overlap share one scratch database.
describe.skipIf(skipPostgres).concurrent("on a server", () => {
  const server = useServer();

  /** Sends each statement on connection 0 or 1, and gives their replies and then the row of `question`. */
  const byHand = (steps, question) =>
    withPair(server, async ({ send, replies, watcher }) => {
      for (const [side, sql] of steps) await send(side, sql);
      return { replies, ...(await one(watcher, question)) };
    });
  const on = (side, ...statements) => statements.map((sql) => [side, sql]);
  const CREDITS = "select credits from accounts where id = 1";

  test("read committed credits twice", async () => {
    const report = await rmc.check(payments(server.url, readCommitted));
    expect(verdictsOf(report)).toEqual({ ...ALL_HOLD, once: "violated" });
    expect(storyOf(report, "once").match(/paid: f/g)).toHaveLength(2);
    const steps = [...on(0, "begin", READ), ...on(1, "begin", READ)];
    for (const side of [0, 1]) steps.push(...on(side, CREDIT, MARK, "commit"));
    expect(await byHand(steps, CREDITS)).toMatchObject({ credits: 2 });
  });

  test.each([
    ["FOR UPDATE", forUpdate],
    ["serializable isolation and a retry", serializable],
    ["INSERT ON CONFLICT", onConflict],
    ["a transaction's advisory lock", transactionLock],
    ["a transaction's advisory lock that is tried", triedTransactionLock],
    ["a session's advisory lock", sessionLock],
    ["a session's advisory lock that is tried", triedSessionLock],
  ])("it credits once with %s", async (_, work) => {
    expect(verdictsOf(await rmc.check(payments(server.url, work)))).toEqual(ALL_HOLD);
  });

  test("a transaction's advisory lock guards nothing outside a transaction", async () => {
    const LOCK = "select pg_advisory_xact_lock(1)";
    const work = (client) => client.query(LOCK).then(() => pay(client));
    expect(verdictsOf(await rmc.check(payments(server.url, work)))).toEqual({ ...ALL_HOLD, once: "violated" });
    const steps = [...on(0, LOCK, READ), ...on(1, LOCK, READ, CREDIT), ...on(0, CREDIT)];
    expect(await byHand(steps, CREDITS)).toMatchObject({ credits: 2 });
  });

  test("write skew needs serializable isolation", async () => {
    const verdictAt = async (level) => {
      const rota = rmc.scenario(specOf(server.url, inTransaction(goOffCall, level)));
      return verdictsOf(
        await rmc.check(rota.invariant("covered", (s) => s.db.tables.doctors.some((it) => it.on_call))),
      );
    };
    expect(await verdictAt("repeatable read")).toEqual({ "NO-THROW": "holds", covered: "violated" });
    expect(await verdictAt("serializable")).toEqual({ "NO-THROW": "holds", covered: "holds" });
    const steps = [0, 1].flatMap((side) => on(side, "begin isolation level repeatable read", ON_CALL));
    for (const side of [0, 1]) steps.push(...on(side, leave(side), "commit"));
    expect(await byHand(steps, ON_CALL)).toMatchObject({ n: 0 });
  });

  test("SKIP LOCKED gives each worker a job of its own, and a plain read does not", async () => {
    const runsWith = (lock) =>
      endingsOf(specOf(server.url, worker(lock)), (s) => s.db.tables.jobs.map((it) => it.runs));
    expect(await runsWith("for update skip locked")).toEqual(["[1,1]"]);
    expect(await runsWith("")).toEqual(["[1,1]", "[2,0]"]);
    const steps = [
      ...on(0, "begin", NEXT_JOB),
      ...on(1, "begin", NEXT_JOB, run(1), "commit"),
      ...on(0, run(1), "commit"),
    ];
    expect(await byHand(steps, "select max(runs) from jobs")).toMatchObject({ max: 2 });
  });

  test("a lone statement that writes by what it reads can race with another", async () => {
    const endingsWith = (sqlOf, read, bounds = {}) =>
      endingsOf(
        specOf(server.url, async (client, copy) => void (await client.query(sqlOf(copy))), bounds),
        (s) => read(s.db.tables),
      );
    expect(await endingsWith(unlessThere, ({ events }) => events.length)).toEqual(["1", "2"]);
    expect(
      await endingsWith(
        () => claim(""),
        ({ jobs }) => jobs[0].runs,
      ),
    ).toEqual(["1", "2"]);
    expect(
      await endingsWith(
        () => "select pay()",
        ({ accounts }) => accounts[0].credits,
      ),
    ).toEqual(["1", "2"]);
    for (const fault of [{ crashes: 1 }, { failures: { "db.query": 1 } }])
      expect(
        await endingsWith(
          () => claim(""),
          ({ jobs }) => jobs[1].runs,
          { copies: 1, ...fault },
        ),
      ).toContain("1");
    // Each takes its snapshot, and then waits for the row that a third connection has locked.
    const runs = await withClients(await server.database(SETUP), 3, async (holder, ...workers) => {
      await holder.query("begin; select from jobs for update");
      const claims = workers.map((client) => client.query(claim("")));
      const waiting = workers.map(({ processID }) => `pg_blocking_pids(${processID}) <> '{}'`).join(" and ");
      while (!(await one(holder, `select ${waiting} as is`)).is) await sleep(1);
      await Promise.all([holder.query("commit"), ...claims]);
      return one(holder, "select max(runs) from jobs");
    });
    expect(runs).toEqual({ max: 2 });
  });

  test("locks taken in opposite orders end in 40P01", async () => {
    const report = await rmc.check(payments(server.url, crosswise));
    expect(verdictsOf(report)).toMatchObject({ "NO-THROW": "violated", live: "holds" });
    expect(storyOf(report, "NO-THROW")).toContain("error 40P01");
    const steps = [...on(0, "begin", touch(2)), ...on(1, "begin", touch(1), touch(2)), ...on(0, touch(1))];
    const { replies } = await byHand(steps, CREDITS);
    expect(replies.map((list) => list.at(-1))).toEqual(["40P01", "UPDATE 1 []"]);
  });

  test("a role that is no superuser can wait for a lock", async () => {
    const work = inTransaction(async (client) => {
      await client.query("set local role pg_monitor");
      await pay(client, "for update");
    });
    expect(verdictsOf(await rmc.check(payments(server.url, work)))).toEqual(ALL_HOLD);
  });

  test("no timeout runs on the server's real clock, and a wait under a lock_timeout is inconclusive", async () => {
    const SLOW = "select count(*) from generate_series(1, 50000)";
    const slow = (client) =>
      client.query(`begin; set local statement_timeout = 1; ${SLOW}`).then(() => one(client, SLOW));
    const counts = await endingsOf(specOf(server.url, slow, { copies: 1 }), (s) => s.processes.handler[0].result);
    expect(counts).toEqual(['{"count":"50000"}']);
    const impatient = (client) =>
      client.query("select set_config('lock_timeout', '1', false)").then(() => forUpdate(client));
    const report = await rmc.check(payments(server.url, impatient));
    expect([report.verdict, ...report.scenario.cuts]).toEqual([
      "inconclusive",
      expect.stringContaining("lock_timeout"),
    ]);
  });

  test("rows lie in the same order after many writes that were rolled back", async () => {
    const run = async ({ db }, { choose }) => {
      const v = await choose(...Array(120).keys());
      const writes = [2, 1].map((k) => `update kv set v = ${v} where k = ${k}; insert into kv values (${k + 2}, 0)`);
      return (await db.query(`begin; ${writes.join(";")}; select k from kv; rollback`)).at(-2).rows.map(({ k }) => k);
    };
    const spec = { ...specOf(server.url), processes: { handler: { run } } };
    expect(await endingsOf(spec, (s) => s.processes.handler[0].result)).toEqual(["[2,4,1,3]"]);
  });

  test("a session's lock that is never given up blocks for good, unless its process ends", async () => {
    const keep = async ({ db }, { until }) => {
      await (await db.connect()).query("select pg_advisory_lock(1)");
      await until(() => false);
    };
    const spec = { ...specOf(server.url, sessionLock), processes: { keeper: { copies: 2, run: keep } } };
    const report = await rmc.check(rmc.scenario(spec).deadlockFree("live"));
    expect(verdictsOf(report)).toMatchObject({ live: "violated" });
    expect(storyOf(report, "live")).toContain("waits for a lock");
    const leak = (client) => client.query("select pg_advisory_lock(1)").then(() => pay(client));
    expect(verdictsOf(await rmc.check(payments(server.url, leak)))).toEqual(ALL_HOLD);
    const { replies } = await byHand(
      [0, 1].map((side) => [side, "select pg_try_advisory_lock(1) as ok"]),
      CREDITS,
    );
    expect(replies[1]).toEqual(['SELECT 1 [{"ok":false}]']);
  });

  test("a crash rolls back and releases its locks", async () => {
    expect(verdictsOf(await rmc.check(payments(server.url, briefly, { crashes: 1 })))).toEqual(ALL_HOLD);
  });

  test("a crash releases a session's lock, and keeps what was written under it", async () => {
    const report = await rmc.check(payments(server.url, sessionLock, { copies: 1, crashes: 1 }));
    expect(verdictsOf(report)).toEqual({ ...ALL_HOLD, once: "violated" });
    const url = await server.database(SETUP);
    await withClients(url, 1, (client) => client.query(`select pg_advisory_lock(1); ${CREDIT}`));
    const again = await withClients(url, 1, (client) => sessionLock(client).then(() => one(client, CREDITS)));
    expect(again).toEqual({ credits: 2 });
  });

  test("a COMMIT that was sent before a crash may land after the next start has read", async () => {
    const report = await rmc.check(payments(server.url, readCommitted, { copies: 1, crashes: 1 }));
    expect(verdictsOf(report)).toEqual({ ...ALL_HOLD, once: "violated" });
    expect(storyOf(report, "once")).toMatch(/crashes.*paid: f.*commit: sent before the crash, it lands now/s);
    const steps = [...on(0, "begin", READ, CREDIT, MARK), ...on(1, "begin", READ), ...on(0, "commit")];
    expect(await byHand([...steps, ...on(1, CREDIT, MARK, "commit")], CREDITS)).toMatchObject({ credits: 2 });
  });

  test.each([
    ["FOR UPDATE", forUpdate, { crashes: 1, failures: { "db.query": 1 } }],
    ["a lock that is tried", triedTransactionLock, { crashes: 2 }],
  ])("until it lands or is dropped, it keeps its locks, so one copy with %s holds", async (_, work, bounds) => {
    expect(verdictsOf(await rmc.check(payments(server.url, work, { copies: 1, ...bounds })))).toEqual(ALL_HOLD);
  });

  test("a write under a session's lock may land late too, or never", async () => {
    const work = async (client) => {
      if ((await one(client, CREDITS)).credits > 0) return;
      await client.query("select pg_advisory_lock(1)");
      await client.query(CREDIT);
    };
    const spec = specOf(server.url, work, { copies: 1, crashes: 1 });
    expect(await endingsOf(spec, (s) => s.db.tables.accounts[0].credits)).toEqual(["1", "2"]);
    const givesUp = { ...spec, processes: { handler: { ...spec.processes.handler, recover: () => {} } } };
    expect(await endingsOf(givesUp, (s) => s.db.tables.accounts[0].credits)).toEqual(["0", "1"]);
  });

  test("a COMMIT whose reply is lost is done again", async () => {
    const failures = { "db.query": 1 };
    const blind = inTransaction(async (client) => void (await client.query(CREDIT)));
    const report = await rmc.check(payments(server.url, blind, { copies: 1, failures }));
    expect(verdictsOf(report)).toEqual({ ...ALL_HOLD, once: "violated" });
    expect(storyOf(report, "once")).toMatch(/commit.*lost/);
    expect(verdictsOf(await rmc.check(payments(server.url, briefly, { failures })))).toEqual(ALL_HOLD);
    const steps = [0, 1].flatMap((side) => on(side, "begin", CREDIT, "commit"));
    expect(await byHand(steps, CREDITS)).toMatchObject({ credits: 2 });
  });

  test.each([
    ["a row", `${READ} for update`],
    ["an advisory lock", "select pg_advisory_xact_lock(1)"],
  ])("three copies take turns on %s", async (_, lock) => {
    const work = async (client) => {
      const [, , { rows }] = await client.query(`begin; ${lock}; select credits from accounts where id = 1`);
      await client.query(`update accounts set credits = ${rows[0].credits + 1} where id = 1; commit`);
      return rows[0].credits;
    };
    const turns = await endingsOf(specOf(server.url, work, { copies: 3 }), (s) =>
      s.processes.handler.map((it) => it.result),
    );
    expect(turns).toEqual(["[0,1,2]", "[0,2,1]", "[1,0,2]", "[1,2,0]", "[2,0,1]", "[2,1,0]"]);
  });

  test("of two copies that wait for a key which is rolled back, either may get it", async () => {
    const work = async (client, copy) => {
      const [, { rowCount }] = await client.query("begin; insert into events values ('e') on conflict do nothing");
      await client.query(copy === 0 ? "rollback" : "commit");
      return rowCount;
    };
    const counts = await endingsOf(specOf(server.url, work, { copies: 3 }), (s) =>
      s.processes.handler.map((it) => it.result),
    );
    expect(counts).toEqual(["[0,0,1]", "[0,1,0]", "[1,0,1]", "[1,1,0]"]);
  });

  test("a connection that is dropped from its pool is rolled back", async () => {
    const run = async ({ db }) => {
      const client = await db.connect();
      await client.query(`begin; ${CREDIT}`);
      client.release(true);
      await db.query(CREDIT);
    };
    const spec = { ...specOf(server.url), processes: { handler: { run } } };
    expect(await endingsOf(spec, (s) => s.db.tables.accounts[0].credits)).toEqual(["1"]);
  });

  describe("a search reaches the same endings as every order on two plain connections", () => {
    const KV = "select k, v from kv order by k";

    const naiveEndingsOf = (scripts) =>
      withPair(server, async ({ send, replies, reset, isWaiting, watcher }) => {
        const endings = new Set();
        for (const orders = [[]]; orders.length > 0; await reset()) {
          const [order, sent] = [orders.pop(), [0, 0]];
          for (let step = 0; step < scripts.flat().length; step++) {
            if (step === order.length) {
              const [first, other] = [0, 1].filter((side) => sent[side] < scripts[side].length && !isWaiting(side));
              if (other) orders.push([...order, other]);
              order.push(first);
            }
            await send(order[step], scripts[order[step]][sent[order[step]]++]);
          }
          endings.add(JSON.stringify([replies, (await watcher.query(KV)).rows]));
        }
        return [...endings].sort();
      });

    async function compare(scripts) {
      const work = async (client, copy) => {
        const replies = [];
        for (const sql of scripts[copy]) replies.push(await replyTo(client, sql));
        return replies;
      };
      const read = (s) => [s.processes.handler.map(({ result }) => result), s.db.tables.kv];
      const [found, expected] = await Promise.all([endingsOf(specOf(server.url, work), read), naiveEndingsOf(scripts)]);
      expect(found, JSON.stringify(scripts)).toEqual(expected);
    }

    function scriptOf({ pick }, level, side) {
      const statement = () => {
        const k = pick(1, 1, 2, 3);
        return pick(
          KV,
          `select v from kv where k = ${k} for ${pick("update", "share", "update nowait")}`,
          `update kv set v = v * 2 + ${side} where k = ${k}`,
          `update kv set v = (select sum(v) from kv) where k = ${k}`,
          `update kv set v = v + 1 where k = (select k from kv order by k limit 1 for update skip locked)`,
          `delete from kv where k = ${k}`,
          `insert into kv values (${k}, ${side})`,
          `insert into kv values (${k}, ${side}) on conflict do nothing`,
          `insert into kv values (${k}, ${side}) on conflict (k) do update set v = kv.v + 5`,
        );
      };
      return [`begin isolation level ${level}`, statement(), statement(), pick("commit", "commit", "rollback")];
    }

    const SEEDS = Array.from({ length: Number(process.env.RMC_SQL_SEEDS ?? 2) }, (_, seed) => seed + 1);
    const LEVELS = ["read committed", "repeatable read", "serializable"];
    test.each(LEVELS.flatMap((level, at) => SEEDS.map((seed) => [level, seed * LEVELS.length + at])))(
      "at %s, from seed %i",
      (level, seed) => {
        const random = seeded(seed);
        return compare([0, 1].map((side) => scriptOf(random, level, side)));
      },
    );

    test("where a statement would have waited in the other order, though it takes no lock", () =>
      compare([
        ["begin", "delete from kv where k = 1", "commit"],
        ["begin", "insert into kv values (1, 0) on conflict do nothing", "commit"],
      ]));

    test("where a lock that was rolled back decided which row another transaction wrote", () =>
      compare([
        ["begin", "select v from kv where k = 1 for update", "rollback", "insert into kv values (3, 0)"],
        [
          "begin",
          "update kv set v = 0 where k = (select k from kv order by k limit 1 for update skip locked)",
          KV,
          "commit",
        ],
      ]));

    test("where a write that changes no value dooms a snapshot", () =>
      compare([
        ["update kv set v = v where k = 1"],
        ["begin isolation level repeatable read", KV, "update kv set v = 0 where k = 1", "commit"],
      ]));

    test("where a serialization failure names a transaction", () =>
      compare([
        ["begin isolation level serializable", "insert into kv values (2, 0)", KV, "commit"],
        ["begin isolation level serializable", "delete from kv where k = 2", KV, "commit"],
      ]));

    test("with savepoints", () =>
      compare([
        ["begin", "savepoint a", "update kv set v = 0 where k = 1", "rollback to a", "commit"],
        ["select v from kv where k = 1 for update nowait", "update kv set v = v + 1"],
      ]));
  });
});

describe("on PGlite", () => {
  const OVERLAPPING = [
    ["read committed", readCommitted],
    ["FOR UPDATE", forUpdate],
    ["serializable isolation", serializable],
    ["INSERT ON CONFLICT", onConflict],
    ["a session's lock", sessionLock],
    ["a lock that is tried", triedTransactionLock],
    ["locks in opposite orders", crosswise],
  ];

  test.each(OVERLAPPING)("two copies with %s are inconclusive", async (_, work) => {
    const report = await rmc.check(payments(undefined, work));
    expect(new Set(Object.values(verdictsOf(report)))).toEqual(new Set(["inconclusive"]));
    expect(report.scenario.cuts).toEqual([expect.stringContaining("{ server }")]);
    const walks = await rmc.simulate(payments(undefined, work), { seed: 1, walks: 30 });
    expect(new Set(Object.values(verdictsOf(walks)))).toEqual(new Set(["inconclusive"]));
  });

  test("a statement beside its own process's transaction is no deadlock", async () => {
    const run = async ({ db }) => {
      const client = await db.connect();
      await inTransaction(() => db.query(CREDIT))(client);
      client.release();
    };
    const beside = rmc
      .scenario({ services: { db: postgres(SETUP) }, processes: { handler: { run } } })
      .eventually("credited", (s) => s.db.tables.accounts[0].credits > 0)
      .deadlockFree("live");
    const report = await rmc.check(beside);
    expect(new Set(Object.values(verdictsOf(report)))).toEqual(new Set(["inconclusive"]));
    expect(report.scenario.cuts).toEqual([expect.stringContaining("{ server }")]);
    await expect(rmc.simulate(beside, { seed: 1, walks: 3 })).rejects.toThrow("{ server }");
  });

  test.each([
    ["inconclusive", unlessThere(0)],
    ["inconclusive", "select pay()"],
    ["inconclusive", claim("")],
    ["holds", claim("for update skip locked")],
    ["holds", `with next as (${NEXT_JOB} for update) update jobs set runs = 1 from next where jobs.id = next.id`],
    ["holds", "delete from jobs where runs is distinct from id and extract(year from now()) > 0"],
    ["holds", "insert into kv select * from unnest('{3}'::int[], '{4}'::int[]) on conflict do nothing"],
  ])("two copies of a lone statement give %s: %s", async (verdict, sql) => {
    const twice = rmc.scenario(specOf(undefined, async (client) => void (await client.query(sql))));
    expect((await rmc.check(twice.deadlockFree("live"))).verdict).toBe(verdict);
  });

  test("one copy with a transaction and a failure holds", async () => {
    const report = await rmc.check(payments(undefined, forUpdate, { copies: 1, failures: { "db.query": 1 } }));
    expect(verdictsOf(report)).toEqual(ALL_HOLD);
  });

  test("a crash is inconclusive, since the next start may overlap a COMMIT", async () => {
    const report = await rmc.check(payments(undefined, readCommitted, { copies: 1, crashes: 1 }));
    expect(report.verdict).toBe("inconclusive");
    expect(report.scenario.cuts).toEqual([expect.stringContaining("{ server }")]);
  });

  test("a race between two transactions of each copy is still found", async () => {
    const work = async (client) => {
      const { paid } = await inTransaction(() => one(client, READ))(client);
      if (!paid) await inTransaction(() => client.query(`${CREDIT}; ${MARK}`))(client);
    };
    expect(verdictsOf(await rmc.check(payments(undefined, work)))).toMatchObject({ once: "violated" });
  });
});
