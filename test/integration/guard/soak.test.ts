// Processes race on every run, with different answers, while each burns a fuse that ends in SIGKILL. A process has many
// runs under way, so one kill catches them all at different places. The seed fixes fuses and answers, not the timing.
import { setTimeout as sleep } from "node:timers/promises";
import { listEffects, resolveEffect } from "rmc/guard";
import { expect, test } from "vitest";
import { Racer, readLedger } from "../../../bench/guard/racers.ts";
import { buildWorkflow, openBackend } from "../../../bench/guard/workflow.ts";
import { KINDS, packages, seeded, useDatabases } from "./support.ts";

const SEED = Number(process.env.SOAK_SEED ?? 2608);
const RUNS = Number(process.env.SOAK_RUNS ?? 1000);
const BATCH = 50;
const RACERS = 3;
const LEASE = 1000;
/** About how many points one call passes, from its claim to its release. */
const POINTS = 24;
const TIME_LIMIT = 30 * 60_000;
const EXPECTED = [
  "done",
  "parked",
  "killed",
  "busy",
  "lease-lost",
  "not-waiting",
  "already-answered",
  "duplicate",
  "in-doubt",
];

const databases = useDatabases();

// Half of the time goes on waiting for leases, so the stores are tried side by side.
const OPTIONS = { timeout: TIME_LIMIT, concurrent: true };

test.for(KINDS)(`${RUNS} contested runs on %s, with seed ${SEED}`, OPTIONS, async (kind, { onTestFinished }) => {
  const random = seeded(SEED);
  const setup = { where: await databases.create(kind), ledger: databases.file(), lease: LEASE };
  const backend = await openBackend(packages, setup.where);
  const graph = buildWorkflow(packages, backend, {});
  const stateOf = (thread) => graph.getState({ configurable: { thread_id: thread } });
  const racers = [];
  onTestFinished(() => Promise.all([...racers.map((racer) => racer.kill()), backend.close()]));
  const tally = { kills: 0, resolved: 0 };

  /** Every racer makes a call on every thread. One of them may not live to the end. */
  async function contest(threads, callFor, isDeadly) {
    for (let index = 0; index < RACERS; index++) {
      if (!racers[index]?.isAlive) racers[index] = await Racer.start(setup);
    }
    const victim = racers[random(RACERS)];
    if (isDeadly) victim.setFuse(1 + random(Math.ceil((threads.length * POINTS) / RACERS)));
    const calls = threads.flatMap((thread, turn) =>
      racers.map((_racer, index) => racers[(index + turn) % RACERS].call({ thread, ...callFor(thread) })),
    );
    for (const reply of await Promise.all(calls)) {
      expect(EXPECTED).toContain(reply);
      tally[reply] = (tally[reply] ?? 0) + 1;
    }
    victim.setFuse(null);
    if (!victim.isAlive) tally.kills++;
  }

  /** The operator, who asks the ledger. No call is under way. */
  async function settle() {
    const keys = new Set(readLedger(setup.ledger).map(({ key }) => key));
    for (const { key, status } of await listEffects(backend.store)) {
      if (status !== "in-doubt") continue;
      await resolveEffect(backend.store, key, { happened: keys.has(key) });
      tally.resolved++;
    }
  }

  async function drive(threads, callFor, hasArrived) {
    let left = threads;
    for (let round = 0; left.length > 0; round++) {
      expect(round, `runs that never get there: ${left}`).toBeLessThan(30);
      await contest(left, callFor, round === 0 || (round === 1 && random(4) === 0));
      const states = await Promise.all(left.map(stateOf));
      left = left.filter((_thread, index) => !hasArrived(states[index]));
      if (left.length > 0) await sleep(LEASE / 2);
      await settle();
    }
  }

  const all = Array.from({ length: RUNS }, (_item, index) => `run-${index}`);
  for (let first = 0; first < RUNS; first += BATCH) {
    const threads = all.slice(first, first + BATCH);
    await drive(
      threads,
      (order) => ({ input: { order } }),
      ({ tasks }) => tasks[0]?.interrupts.length > 0,
    );
    const answers = [{ answer: "A" }, { answer: "B" }, { answer: "C" }, {}];
    await drive(
      threads,
      () => answers[random(answers.length)],
      ({ values }) => values.done,
    );
  }

  const ledger = groupByThread(readLedger(setup.ledger));
  for (const thread of all) {
    const { answer } = (await stateOf(thread)).values;
    const of = (step) => ledger.get(thread).filter((entry) => entry.step === step);
    expect(of("quote"), thread).toHaveLength(1);
    expect(
      of("pay").map(({ value }) => value),
      thread,
    ).toEqual([answer]);
    // This effect is declared idempotent, so its receiver acts once for each key.
    expect([...new Set(of("notify").map(({ key, value }) => `${key} ${value}`))], thread).toEqual([
      expect.stringMatching(` ${answer}$`),
    ]);
  }
  expect(await listEffects(backend.store)).toEqual([]);
  expect(tally.kills).toBeGreaterThan(RUNS / BATCH / 4);
  console.log(kind, JSON.stringify(tally));
});

function groupByThread(entries) {
  const groups = new Map();
  for (const entry of entries) groups.set(entry.thread, [...(groups.get(entry.thread) ?? []), entry]);
  return groups;
}
