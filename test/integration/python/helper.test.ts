// The Python helper, on the system's python3 with no packages.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { rmc } from "../../support/cli.ts";
import { root, scratch } from "../../support/files.ts";

/** Starts an adapter whose class has `body`, and plays the harness's part by hand. */
function converse(body, request = {}) {
  const dir = scratch();
  const source = `import asyncio, sys, threading\nfrom rmc_adapter import *\nclass A(Adapter):${body}\nserve(A)`;
  const child = spawn("python3", ["-c", source], {
    env: { ...process.env, PYTHONPATH: join(root, "adapters/python") },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let stderr = "";
  child.stderr.on("data", (text) => {
    stderr += text;
  });
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  const ended = once(child, "close").then(([code]) => ({ code, stderr }));
  send({ protocol: 1, op: "start", run: "r", store: { dir, postgres: null }, settings: {}, ...request });

  async function next() {
    const { value, done } = await lines.next();
    if (done) throw new Error(`The adapter ended early:\n${(await ended).stderr}`);
    if (value === "") return next();
    expect(value).toMatch(/^@rmc /);
    return JSON.parse(value.slice("@rmc ".length));
  }
  const go = ({ id }) => send({ type: "go", id });
  /** Lets everything through, and gives the messages up to the result. */
  async function rest() {
    const message = await next();
    go(message);
    return message.type === "result" ? [message] : [message, ...(await rest())];
  }
  return { child, dir, send, next, go, rest, ended };
}

test("an operation gets its fields, and reports its points and effects in order", async () => {
  const adapter = converse(
    `
    def resume(self, answer, address):
        self.harness.point("pay:answered")
        self.harness.effect("pay", answer)
        return parked(address)`,
    { op: "resume", answer: "é\n😀", address: { at: 0 }, unknown: true },
  );
  expect(await adapter.rest()).toEqual([
    { type: "point", id: 1, name: "ready" },
    { type: "point", id: 2, name: "pay:answered" },
    { type: "effect", id: 3, step: "pay", value: "é\n😀" },
    { type: "result", id: 4, status: "parked", address: { at: 0 } },
  ]);
  expect((await adapter.ended).code).toBe(0);
});

test("a framework's prints and prompts do not touch the protocol", async () => {
  const adapter = converse(`
    def start(self):
        print('@rmc {"type": "forged"}', end="")
        return parked([sys.stdin.read()])`);
  expect((await adapter.rest()).at(-1)).toMatchObject({ status: "parked", address: [""] });
  expect((await adapter.ended).stderr).toContain("forged");
});

test("the store is closed only after the result is acknowledged", async () => {
  const adapter = converse(`
    def open(self, cleanup):
        cleanup.callback((self.harness.dir / "closed").touch)
    def start(self):
        return done()`);
  adapter.go(await adapter.next());
  const result = await adapter.next();
  expect(existsSync(join(adapter.dir, "closed"))).toBe(false);
  adapter.go(result);
  adapter.child.stdin.end();
  expect((await adapter.ended).code).toBe(0);
  expect(existsSync(join(adapter.dir, "closed"))).toBe(true);
});

test("each thread waits for its own reply", async () => {
  const adapter = converse(`
    def start(self):
        def step(name):
            self.harness.point(name)
            self.harness.point(name + ":after")
        threads = [threading.Thread(target=step, args=[name]) for name in "ab"]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        return done()`);
  adapter.go(await adapter.next());
  const [first, second] = [await adapter.next(), await adapter.next()];
  adapter.send({ type: "wait", id: first.id });
  adapter.go(second);
  const released = await adapter.next();
  expect(released.name).toBe(`${second.name}:after`);
  adapter.go(released);
  adapter.go(first);
  expect(await adapter.rest()).toMatchObject([{ name: `${first.name}:after` }, { status: "done" }]);
});

test.each([
  ["go", ["after", "beat"]],
  ["wait", ["beat", "after"]],
])("a coroutine's point lets other tasks run only after wait: %s", async (reply, order) => {
  const adapter = converse(`
    async def start(self):
        async def beat():
            await self.harness.apoint("beat")
        task = asyncio.create_task(beat())
        await self.harness.apoint("held")
        await self.harness.apoint("after")
        await task
        return done()`);
  adapter.go(await adapter.next());
  const held = await adapter.next();
  adapter.send({ type: reply, id: held.id });
  const first = await adapter.next();
  adapter.go(first);
  if (reply === "wait") adapter.go(held);
  expect([first, ...(await adapter.rest())].flatMap(({ name }) => name ?? [])).toEqual(order);
});

test("the process ends when the harness goes, whatever it is doing", async () => {
  const adapter = converse(`
    def start(self):
        self.harness.point("stuck")
        threading.Event().wait()`);
  adapter.go(await adapter.next());
  adapter.go(await adapter.next());
  adapter.child.stdin.end();
  expect((await adapter.ended).code).toBe(1);
});

test.each([
  ["an exception", "raise KeyError('x')", {}, { status: "error", message: "KeyError: 'x'" }],
  ["no result", "pass", {}, { status: "error", message: expect.stringContaining("start() returned None") }],
  [
    "a result that is not JSON",
    "return parked(self)",
    {},
    { status: "error", message: expect.stringContaining("JSON") },
  ],
  ["another protocol", "pass", { protocol: 2 }, { status: "error", message: expect.stringContaining("protocol 1") }],
  ["a method left out", "pass", { op: "fork" }, { status: "unsupported" }],
  ["an unknown operation", "pass", { op: "open" }, { status: "unsupported" }],
])("%s is no success", async (_name, statement, request, result) => {
  const adapter = converse(`\n    def start(self): ${statement}`, request);
  expect((await adapter.rest()).at(-1)).toMatchObject(result);
});

test("the manual's example runs under the harness", async () => {
  const [, example] = /```python\n(.*?)```/s.exec(readFileSync(join(root, "docs/python-adapters.md"), "utf8"));
  const file = join(scratch(), "my_adapter.py");
  writeFileSync(file, example);
  const { stdout } = await rmc(["conform", file, "--json", "--probe", "resume,crash-resend-input,fork,race"]);
  expect(Object.fromEntries(JSON.parse(stdout).probes.map(({ id, verdict }) => [id, verdict]))).toEqual({
    resume: "conforms",
    "crash-resend-input": "violates",
    fork: "unsupported",
    race: "conforms",
  });
});

test.each([
  ["langgraph-py", "pip install langgraph "],
  ["llamaindex", "pip install llama-index-workflows"],
  ["pydantic-graph", "pip install 'pydantic-graph<2'"],
  ["autogen", "pip install autogen-agentchat"],
  ["crewai", "pip install crewai"],
])("%s says how to install its framework", async (adapter, advice) => {
  const python = join(scratch(), "bare-python");
  writeFileSync(python, '#!/bin/sh\nexec python3 -S "$@"\n', { mode: 0o755 });
  const { code, stderr } = await rmc(["conform", adapter, "--python", python]);
  expect(code).toBe(2);
  expect(stderr).toContain(advice);
  expect(stderr).not.toContain("Traceback");
});
