import { createSocket } from "node:dgram";
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import http from "node:http";
import http2 from "node:http2";
import net, { type AddressInfo } from "node:net";
import { Worker } from "node:worker_threads";
import { check, scenario } from "rmc";
import { describe, expect, onTestFinished, test } from "vitest";
import { Log, logging, sleep } from "../../support/scenarios.ts";

const refusal = (...args: Parameters<typeof logging>) => expect(check(logging(...args))).rejects;

describe("memory outside the services is an error", () => {
  test("a cache", async () => {
    const seen = new Set<string>();
    await refusal((log) => (seen.has("a") ? 0 : log.add("a").then(() => void seen.add("a"))), { copies: 2 }).toThrow(
      /"worker \d" did not repeat itself.*log\.add/,
    );
  });

  test("a counter", async () => {
    let next = 0;
    await refusal((log) => log.add(next++)).toThrow(/did not repeat itself.*log\.add\(0\)/);
  });

  test("a mutex", async () => {
    let last: Promise<unknown> = Promise.resolve();
    const run: Parameters<typeof logging>[0] = (log) => {
      last = last.then(() => log.add(1));
      return last;
    };
    await refusal(run, { copies: 2 }).toThrow(/a lock or a queue that processes share/);
  });

  test("a flag that is set and cleared again", async () => {
    let isBusy = false;
    const run: Parameters<typeof logging>[0] = async (log) => {
      if (isBusy) return;
      isBusy = true;
      await log.count();
      isBusy = false;
    };
    await refusal(run, { copies: 2 }).toThrow(/did not repeat itself/);
  });

  test("a variable that a property reads", async () => {
    let charges = 0;
    const model = logging((log) => log.count().then(() => void charges++), { copies: 2 });
    await expect(check(model.invariant("once", () => charges <= 1))).rejects.toThrow(/uses `charges`/);
  });

  test("a variable that a property reads, and that ends as it began", async () => {
    let inside = 0;
    const run: Parameters<typeof logging>[0] = async (log) => {
      inside++;
      await log.count();
      inside--;
    };
    await expect(check(logging(run, { copies: 2 }).invariant("alone", () => inside <= 1))).rejects.toThrow(/`inside`/);
  });

  test("a variable that `until` reads", async () => {
    let isReady = false;
    const model = scenario({
      services: { log: () => new Log() },
      processes: {
        waiter: { run: ({ log }, { until }) => until(() => isReady).then(() => log.add(1)) },
        setter: { run: ({ log }) => log.count().then(() => (isReady = true)) },
      },
    });
    await expect(check(model.invariant("empty", (s) => s.log.entries.length === 0))).rejects.toThrow(/`isReady`/);
  });
});

describe("what rmc does not control is an error", () => {
  test.each<[string, () => unknown, RegExp]>([
    ["a file", () => readFile(import.meta.filename).then(() => 0), /used a file.*behind a service/],
    ["a promise that never settles", () => new Promise(() => {}), /is waiting for something/],
    ["process.exit", () => process.exit(1), /called process\.exit/],
    ["a thread", () => void new Worker("", { eval: true }), /started a thread/],
  ])("%s", (_, run, message) => refusal(run).toThrow(message));

  test("an outside promise that is not awaited, unless it has settled", async () => {
    const [pending, settled] = [new Promise(() => {}), Promise.resolve()];
    await refusal((log) => void pending.then(() => log.add(1))).toThrow(/is waiting for something/);
    expect((await check(logging((log) => void settled.then(() => log.add(1))))).verdict).toBe("holds");
  });

  test("a promise that a real timer resolves", async () => {
    const outside = sleep(300);
    await refusal(() => outside).toThrow(/is waiting for something/);
    await outside;
  });
});

test.each<[string, () => unknown]>([
  ["a rejection", () => void Promise.reject(new Error("lost"))],
  ["an error in a timer", () => void setTimeout(() => JSON.parse("lost"), 5)],
])("%s that nothing catches violates NO-THROW", async (_, run) => {
  const [noThrow] = (await check(logging(run))).properties;
  expect(noThrow).toMatchObject({ verdict: "violated", explanation: expect.stringContaining("lost") });
});

describe("endless code", () => {
  test.each<[string, Parameters<typeof logging>[0]]>([
    [
      "polling",
      async (log) => {
        while ((await log.count()) === 0) await sleep(100);
      },
    ],
    ["an interval", (log) => void setInterval(() => log.count(), 100)],
  ])("%s is inconclusive", async (_, run) => {
    expect(await check(logging(run, { maxSteps: 10 }))).toMatchObject({ verdict: "inconclusive", stoppedBy: "bound" });
  });

  test("a retry that truly repeats is a liveness counterexample", async () => {
    const model = scenario({
      services: { log: () => new Log() },
      processes: { worker: { run: ({ log }) => log.count(), retryIf: (count) => count === 0 } },
    }).eventually("ends", (s) => s.processes.worker[0].status === "done");
    expect(await check(model)).toMatchObject({ verdict: "violated", complete: true });
  });
});

describe("the network", () => {
  const realFetch = fetch;

  /** A server of the test's own. It notes each path but /real, which only the test asks for. */
  async function serve(server: net.Server = http.createServer()) {
    const [heard, sockets] = [[] as unknown[], [] as net.Socket[]];
    server.on("connection", (socket) => sockets.push(socket));
    server.on("request", ({ url }, response) => {
      if (url !== "/real") heard.push(url);
      response.end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => {
      for (const socket of sockets) socket.destroy();
      server.close();
    });
    const { port } = server.address() as AddressInfo;
    return { heard, sockets, port, url: `http://127.0.0.1:${port}` };
  }

  /** The code catches whatever it is thrown. */
  async function expectRefused(reach: () => unknown) {
    await refusal(() => (async () => void (await reach()))().catch(() => {})).toThrow(/never reaches the network/);
    await sleep(30);
  }

  test.each<[string, (url: string, port: number) => unknown]>([
    ["fetch", (url) => fetch(url)],
    ["a fetch taken beforehand", (url) => realFetch(url)],
    ["http", (url) => once(http.get(url), "response")],
    ["net", (_, port) => once(net.connect(port, "127.0.0.1"), "connect")],
  ])("is shut to %s", async (_, reach) => {
    const { url, port, sockets } = await serve();
    await expectRefused(() => reach(url, port));
    expect(sockets).toEqual([]);
  });

  test("is shut to a socket that is already open", async () => {
    const { port, heard } = await serve();
    const socket = net.connect(port, "127.0.0.1");
    await once(socket, "connect");
    await expectRefused(() => socket.write("GET /charge HTTP/1.1\r\nHost: a\r\n\r\n"));
    socket.destroy();
    expect(heard).toEqual([]);
  });

  test("is shut to a connection that fetch keeps alive", async () => {
    const { url, heard } = await serve();
    await (await fetch(`${url}/real`)).text();
    await sleep(10);
    await expectRefused(() => realFetch(`${url}/charge`));
    await (await fetch(`${url}/real`)).text();
    expect(heard).toEqual([]);
  });

  test("is shut to a request that would queue for a busy socket", async () => {
    const { url, heard } = await serve();
    const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
    onTestFinished(() => agent.destroy());
    const [response] = await once(http.get(`${url}/real`, { agent }), "response");
    await expectRefused(() => void http.get(`${url}/charge`, { agent }));
    response.resume();
    await sleep(30);
    expect(heard).toEqual([]);
  });

  test("is shut to an HTTP/2 session that is already open", async () => {
    const { url, heard } = await serve(http2.createServer());
    const session = http2.connect(url).on("error", () => {});
    onTestFinished(() => session.destroy());
    await once(session, "connect");
    await expectRefused(() => void session.request({ ":path": "/charge" }).on("error", () => {}));
    expect(heard).toEqual([]);
  });

  test("is shut to a DNS query", async () => {
    const heard: unknown[] = [];
    const server = createSocket("udp4", (query) => heard.push(query));
    onTestFinished(() => void server.close());
    await once(server.bind(0, "127.0.0.1"), "listening");
    const resolver = new Resolver({ timeout: 20, tries: 1 });
    resolver.setServers([`127.0.0.1:${server.address().port}`]);
    await expectRefused(() => resolver.resolve4("card.test"));
    expect(heard).toEqual([]);
  });

  test("is shut to a service", async () => {
    const { url, sockets } = await serve();
    const model = scenario({
      services: { card: () => ({ charge: () => fetch(url).then(() => {}) }) },
      processes: { worker: { run: ({ card }) => card.charge().catch(() => {}) } },
    });
    await expect(check(model)).rejects.toThrow(/card\.charge called fetch/);
    expect(sockets).toEqual([]);
  });

  test("is shut to code that wakes after the check", async () => {
    const { url, sockets } = await serve();
    let wake = (): void => {};
    const outside = new Promise<void>((resolve) => (wake = resolve));
    await refusal(() => outside.then(() => fetch(url))).toThrow(/is waiting for something/);
    wake();
    await sleep(30);
    expect(sockets).toEqual([]);
  });

  test("stays open to the test, whose clock and timers are real, during two checks", async () => {
    const { url } = await serve();
    const busy = () => check(logging(async (log) => [await log.add(await log.count()), await sleep(9)], { copies: 3 }));
    let isOver = false;
    const checks = Promise.all([busy(), busy()]).finally(() => (isOver = true));
    while (!isOver) {
      expect((await fetch(`${url}/real`)).status).toBe(200);
      await sleep(1);
      expect(Math.abs(Date.now() - performance.timeOrigin - performance.now())).toBeLessThan(60_000);
    }
    const [first, second] = await checks;
    expect(first.verdict).toBe("holds");
    expect(second).toEqual(first);
  });
});
