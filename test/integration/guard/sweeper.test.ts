// The sweeper from the reference, after processes that are killed at random. The seed fixes the fuses, not the timing.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { listRuns } from "rmc/guard";
import { expect, onTestFinished, test } from "vitest";
import { Racer, readLedger } from "../../../bench/guard/racers.ts";
import { buildWorkflow, openBackend } from "../../../bench/guard/workflow.ts";
import { root } from "../../support/files.ts";
import { KINDS, packages, seeded, useDatabases } from "./support.ts";

const SEED = Number(process.env.SOAK_SEED ?? 2608);
const KILLS = Number(process.env.SWEEP_KILLS ?? 8);
const NEW_THREADS = 20;

const databases = useDatabases();
const [source] = /^async function sweep\(.*?^}/ms.exec(readFileSync(join(root, "docs/guard-reference.md"), "utf8"));

/** Every other thread has a static breakpoint after its payment. */
const interruptBefore = (thread) => (Number(thread) % 2 === 1 ? ["notify"] : undefined);

test.each(KINDS)(`on %s it finishes what was admitted and approves nothing, with seed ${SEED}`, async (kind) => {
  const random = seeded(SEED);
  const setup = { where: await databases.create(kind), ledger: databases.file(), lease: 600 };
  const backend = await openBackend(packages, setup.where);
  onTestFinished(backend.close);
  const { store } = backend;
  const [swept, complaints, answered, claimed] = [[], [], new Set(), new Set()];
  const graph = buildWorkflow(packages, backend, {}, { fire: (thread, step) => swept.push({ thread, step }) });
  const invoke = (input, config) =>
    graph.invoke(input, { ...config, interruptBefore: interruptBefore(config.configurable.thread_id) });
  const sweep = new Function("listRuns", "console", `return ${source}`)(listRuns, {
    error: (...all) => complaints.push(all),
  });

  let recovered = 0;
  for (let round = 0; round < KILLS; round++) {
    const fresh = Array.from({ length: NEW_THREADS }, (_item, index) => String(round * NEW_THREADS + index));
    const parked = (await listRuns(store, { status: "waiting" })).filter(
      ({ run }) => !answered.has(run) && random(4) > 0,
    );
    const calls = [
      ...fresh.map((thread) => ({ thread, input: { order: thread } })),
      ...parked.map(({ run }) => ({ thread: run, answer: "yes" })),
    ];
    const racer = await Racer.start(setup);
    racer.setFuse(1 + random(calls.length * 20));
    await Promise.all(
      calls.map(async (call) => {
        await sleep(random(150));
        if (call.answer && racer.isAlive) answered.add(call.thread);
        await racer.call({ ...call, interruptBefore: interruptBefore(call.thread) });
      }),
    );
    await racer.kill();
    await expect.poll(() => listRuns(store, { status: "running" }), { timeout: 30_000 }).toEqual([]);
    for (const { run, answers } of await listRuns(store, { status: "recoverable" })) {
      recovered++;
      if (Object.keys(answers).length > 0) claimed.add(run);
    }
    await sweep({ invoke }, store);
    expect(complaints).toEqual([]);
    expect(await listRuns(store, { status: "recoverable" })).toEqual([]);
  }

  const ledger = [...readLedger(setup.ledger), ...swept];
  const runs = await listRuns(store);
  for (const { run, status } of runs) {
    const { values, next, tasks } = await graph.getState({ configurable: { thread_id: run } });
    const fired = (step) => ledger.filter((entry) => entry.thread === run && entry.step === step).length;
    expect(fired("quote"), run).toBeLessThanOrEqual(1);
    expect(fired("pay"), run).toBeLessThanOrEqual(answered.has(run) ? 1 : 0);
    if (interruptBefore(run)) expect(fired("notify"), run).toBe(0);
    if (status === "in-doubt") continue;
    const isAsking = tasks[0]?.interrupts.length > 0 && next[0] === "pay" && !claimed.has(run);
    const expected = isAsking
      ? ["waiting", ["pay"]]
      : interruptBefore(run)
        ? ["waiting", ["notify"]]
        : ["finished", []];
    expect([status, next, fired("quote"), fired("pay")], run).toEqual([...expected, 1, isAsking ? 0 : 1]);
    expect(values.done, run).toBe(status === "finished");
  }
  expect(runs.map(({ run }) => run)).toEqual(expect.arrayContaining(ledger.map(({ thread }) => thread)));
  expect(recovered).toBeGreaterThan(KILLS);
});
