// A child process that runs calls on the workflow, and stops or dies where it is told to. See racers.ts.
import { appendFileSync } from "node:fs";
import { GuardError } from "../../src/entries/guard.ts";
import { loadPackages } from "./packages.ts";
import type { Call, FromRacer, Reply, Setup, ToRacer } from "./racers.ts";
import { buildWorkflow, openBackend } from "./workflow.ts";

const setup = JSON.parse(process.argv[2]) as Setup;
const packages = await loadPackages();
const backend = await openBackend(packages, setup.where);
const send = (message: FromRacer): Promise<unknown> => new Promise((sent) => process.send?.(message, sent));

const calls = new Map<string, Call>();
const holds = new Map<string, () => void>();
let fuse = Number.POSITIVE_INFINITY;

async function point(thread: string, name: string): Promise<void> {
  const stop = calls.get(thread)?.stop;
  if (--fuse <= 0 || (stop?.at === name && stop.how === "kill")) process.kill(process.pid, "SIGKILL");
  if (stop?.at !== name) return;
  const held = stop.how === "hold" && new Promise<void>((go) => holds.set(thread, go));
  await send({ type: "stopped", thread });
  if (held) await held;
  else process.kill(process.pid, "SIGSTOP");
}

/** Makes a point on each side of every call to a method. */
function addPoints(target: object, method: string, label: string, threadOf: (first: never) => string): void {
  const original = Reflect.get(target, method).bind(target);
  Reflect.set(target, method, async (...args: never[]) => {
    await point(threadOf(args[0]), `before:${label}`);
    const result = await original(...args);
    await point(threadOf(args[0]), `after:${label}`);
    return result;
  });
}

const threadOf = (config: { configurable: { thread_id: string } }): string => config.configurable.thread_id;
addPoints(backend.saver, "put", "put", threadOf);
addPoints(backend.saver, "putWrites", "putWrites", threadOf);
addPoints(backend.store, "write", "guard", (change: { run: string }) => change.run);

const fire = (thread: string, step: string, value: string, key: string | null): void =>
  appendFileSync(setup.ledger, `${JSON.stringify({ thread, step, value, key })}\n`);
const graphs = {
  stock: buildWorkflow(packages, backend, null, { point, fire }),
  guarded: buildWorkflow(packages, backend, { lease: setup.lease }, { point, fire }),
};

async function perform(call: Call): Promise<Reply> {
  const { thread, answer, input = null, configurable, interruptBefore } = call;
  calls.set(thread, call);
  try {
    const message = answer === undefined ? input : new packages.langgraph.Command({ resume: answer });
    const config = { durability: "sync", interruptBefore, configurable: { thread_id: thread, ...configurable } };
    const state = await graphs[call.stock ? "stock" : "guarded"].invoke(message, config);
    return state.__interrupt__ ? "parked" : "done";
  } catch (error) {
    return error instanceof GuardError ? error.code : `error: ${error}`;
  }
}

process.on("disconnect", () => process.exit());
process.on("message", async (message: ToRacer) => {
  if (message.type === "go") holds.get(message.thread)?.();
  else if (message.type === "fuse") fuse = message.points ?? Number.POSITIVE_INFINITY;
  else await send({ type: "reply", thread: message.call.thread, reply: await perform(message.call) });
});
await send({ type: "ready", thread: "" });
