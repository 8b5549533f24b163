import nodeCrypto, { randomBytes, randomInt, randomUUID } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import timers from "node:timers/promises";
import { promisify } from "node:util";
import { check } from "rmc";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { logging, resultsOf, sleep } from "../../support/scenarios.ts";

const HOUR = 3_600_000;
const early = { setTimeout, sleep: promisify(setTimeout), randomUUID: nodeCrypto.randomUUID };

describe("timers are virtual", () => {
  test.each<[string, () => Promise<unknown>]>([
    ["setTimeout", () => sleep(HOUR)],
    ["a setTimeout taken beforehand", () => new Promise((wake) => early.setTimeout(wake, HOUR))],
    ["promisify", () => early.sleep(HOUR)],
    ["node:timers/promises", () => timers.setTimeout(HOUR)],
    ["scheduler.wait", () => timers.scheduler.wait(HOUR)],
    ["AbortSignal.timeout", () => once(AbortSignal.timeout(HOUR), "abort")],
    [
      "setInterval",
      () =>
        new Promise<void>((wake) => {
          let left = 4;
          const interval = setInterval(() => --left === 0 && wake(clearInterval(interval)), HOUR / 4);
        }),
    ],
    [
      "an async iterator of intervals",
      async () => {
        let left = 2;
        for await (const _ of timers.setInterval(HOUR / 2)) if (--left === 0) break;
      },
    ],
    [
      "refresh",
      () =>
        new Promise((wake) => {
          const timer = setTimeout(wake, 0.75 * HOUR);
          setTimeout(() => timer.refresh(), 0.25 * HOUR);
        }),
    ],
  ])("%s", async (_, wait) => {
    const run = async () => {
      const start = Date.now();
      await wait();
      return Date.now() - start;
    };
    expect(await resultsOf(run)).toEqual([HOUR]);
  });

  test.each<[string, (timer: NodeJS.Timeout) => NodeJS.Timeout | number]>([
    ["itself", (timer) => timer],
    ["its number", Number],
  ])("a timer is cleared by %s, in a later step", async (_, handleOf) => {
    const run = async () => {
      let hasFired = false;
      const handle = handleOf(setTimeout(() => (hasFired = true), 20));
      await sleep(10);
      clearTimeout(handle);
      await sleep(20);
      return hasFired;
    };
    expect(await resultsOf(run)).toEqual([false]);
  });

  test("a timer beats a call only within `timeouts`", async () => {
    const run: Parameters<typeof resultsOf>[0] = (log) => Promise.race([log.count(), sleep(5).then(() => "late")]);
    expect(new Set(await resultsOf(run))).toEqual(new Set([0, "late"]));
    expect(await resultsOf(run, { timeouts: 0 })).toEqual([0]);
  });
});

test.each<[string, () => number]>([
  ["new Date()", () => Date.parse(new Date().toISOString())],
  ["Date()", () => Date.parse(Date())],
  ["performance.now", () => performance.now()],
  ["hrtime", () => process.hrtime()[0] * 1000],
  ["hrtime.bigint", () => Number(process.hrtime.bigint()) / 1e6],
  ["uptime", () => process.uptime() * 1000],
])("%s reads the one clock", async (_, read) => {
  const run = async () => {
    const start = read();
    await sleep(HOUR);
    return read() - start;
  };
  expect(await resultsOf(run)).toEqual([HOUR]);
});

test.each<[string, () => unknown]>([
  ["Math.random", () => Math.random()],
  ["randomUUID", () => randomUUID()],
  ["the global randomUUID", () => crypto.randomUUID()],
  ["a randomUUID taken beforehand", () => early.randomUUID()],
  ["randomBytes", () => randomBytes(8).toString("hex")],
  ["randomInt", () => randomInt(2 ** 40)],
  ["getRandomValues", () => crypto.getRandomValues(new Uint32Array(2)).join()],
])("%s repeats, and differs in each life", async (_, draw) => {
  const model = logging((log) => log.add(draw()), { copies: 2, crashes: 1 })
    .invariant("fresh", (s) => new Set(s.log.entries).size === s.log.entries.length)
    .reachable("thrice", (s) => s.log.entries.length === 3);
  expect((await check(model)).verdict).toBe("holds");
});

test("work on the thread pool is waited for", async () => {
  const run = async () => {
    const digest = await crypto.subtle.digest("SHA-256", Buffer.from("secret"));
    const key = await crypto.subtle.importKey("raw", digest, { name: "HMAC", hash: "SHA-256" }, false, [
      "sign",
      "verify",
    ]);
    const body = await promisify(nodeCrypto.pbkdf2)("body", "salt", 1000, 8, "sha256");
    return crypto.subtle.verify("HMAC", key, await crypto.subtle.sign("HMAC", key, body), body);
  };
  expect(await resultsOf(run)).toEqual([true]);
});

test("a process's logging is silent", async () => {
  const spies = [vi.spyOn(console, "log"), vi.spyOn(process.stderr, "write")];
  onTestFinished(() => void vi.restoreAllMocks());
  await resultsOf(() => [console.log("noise"), process.stderr.write("noise")]);
  for (const spy of spies) expect(spy).not.toHaveBeenCalled();
});

test("everything is restored, also after an error", async () => {
  const globals = () => [
    [Date, Date.now, Date.prototype.constructor, performance.now, process.hrtime, setTimeout, Math.random],
    [randomUUID, crypto.getRandomValues, fetch, net.Socket.prototype.connect, net.Socket.prototype.write],
    [console.log, process.stdout.write, process.exit, process.emit, AbortSignal.timeout],
  ];
  const before = globals();
  await resultsOf(() => sleep(5));
  expect(globals()).toEqual(before);
  await expect(resultsOf(() => new Promise(() => {}))).rejects.toThrow();
  expect(globals()).toEqual(before);
});
