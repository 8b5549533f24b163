import { once } from "node:events";
import nodeHttp from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { check, scenario } from "rmc";
import { expect, onTestFinished, test } from "vitest";
import { http } from "../../../src/entries/scenario-http.ts";

class Api {
  requests: string[] = [];
  fetch({ method, url, headers, body }) {
    this.requests.push(`${method} ${url} ${headers["x-note"]} ${body}`);
    return { status: 201, headers: { "x-count": String(this.requests.length) }, body: "día" };
  }
}

const TARGET = "https://api.test/pay?n=1";
const OPTIONS = { method: "POST", headers: { "X-Note": "hi", authorization: "Bearer sk_1" } };
const CLIENTS = {
  async fetch(timeout) {
    const signal = timeout && AbortSignal.timeout(timeout);
    const response = await fetch(TARGET, { ...OPTIONS, body: "año", signal });
    return [response.status, response.headers.get("x-count"), await response.text()];
  },
  // It sends only once it is connected, as some SDKs do.
  async https(timeout) {
    const request = https.request(TARGET, OPTIONS);
    if (timeout) request.setTimeout(timeout, () => request.destroy(new Error("timeout")));
    request.on("socket", (socket) =>
      socket.connecting ? socket.on("secureConnect", () => request.end("año")) : request.end("año"),
    );
    const [response] = await once(request, "response");
    return [response.statusCode, response.headers["x-count"], await text(response)];
  },
};

const calling = (run, bounds = {}, service = http("api.test", () => new Api())) =>
  scenario({ services: { api: service }, processes: { client: { run } }, ...bounds });

/** Each pair of a result and the number of requests that have landed. */
async function endingsOf(subject) {
  const seen = new Set();
  const record = (ending) => seen.add(ending).size > 0;
  const note = ({ api, processes: { client } }) =>
    client[0].status !== "done" || record(`${client[0].result} after ${api.requests.length}`);
  expect((await check(subject.invariant("seen", note))).verdict).toBe("holds");
  return [...seen].sort();
}

test.each(Object.keys(CLIENTS))("%s is answered", async (name) => {
  const subject = calling(() => CLIENTS[name]()).invariant("none", (s) => s.api.requests.length === 0);
  const [, step] = (await check(subject)).properties[1].trace.steps;
  expect(step.state.api.requests).toEqual([`POST ${TARGET} hi año`]);
  expect(step.text).toBe("api: POST /pay?n=1 año → 201 día");
  expect(step.scene.at).toMatch(/http.test.ts:\d+$/);
  expect(await endingsOf(calling(() => CLIENTS[name]()))).toEqual(["201,1,día after 1"]);
});

test.each([
  ["fetch", "TypeError ECONNRESET"],
  ["https", "Error ECONNRESET"],
])("for %s, a failure is a reset, before the request lands or after", async (name, error) => {
  const run = () => CLIENTS[name]().catch(({ name, code, cause }) => `${name} ${code ?? cause.code}`);
  expect(await endingsOf(calling(run, { failures: { "api.fetch": 1 } }))).toEqual([
    "201,1,día after 1",
    `${error} after 0`,
    `${error} after 1`,
  ]);
});

test.each(Object.keys(CLIENTS))("a timeout of %s may fire, and the request may land after it", async (name) => {
  const run = () => CLIENTS[name](5000).catch(() => "late");
  expect(await endingsOf(calling(run))).toEqual(["201,1,día after 1", "late after 0", "late after 1"]);
});

test("another host is an error that is never reached, while other code reaches it as ever", async () => {
  let hits = 0;
  const server = nodeHttp.createServer((_, response) => response.end(String(++hits))).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  for (const run of [() => fetch(url), () => once(nodeHttp.get(url), "response")]) {
    const checked = check(calling(() => run().catch(() => {})));
    await expect(checked).rejects.toThrow(/made a request to 127.0.0.1:\d+.*add the service http\("127/);
  }
  const [response] = await Promise.all([
    fetch(url),
    check(
      calling(
        CLIENTS.fetch.bind(null, undefined),
        {},
        http("api.test", () => new Api()),
      ),
    ),
  ]);
  expect(await response.text()).toBe("1");
});

test.each([
  [() => ({ status: 200, body: {} }), "its body is not text"],
  [() => ({ statusCode: 200 }), '"statusCode" means nothing'],
  [() => undefined, "must give { status, headers?, body? }"],
  [() => JSON.parse("{"), "calls api.fetch, which threw"],
])("a stand-in that misbehaves is an error, even if the code catches that: %s", async (answer, message) => {
  const service = http("api.test", () => ({ fetch: answer }));
  await expect(check(calling(() => CLIENTS.fetch().catch(() => {}), {}, service))).rejects.toThrow(message);
});

test("a host is no URL", () => {
  expect(() => http("https://api.test", () => new Api())).toThrow('http needs a host, as in "api.stripe.com"');
});

test("a service that nothing calls gets a warning", async () => {
  expect((await check(calling(() => {}))).warnings).toEqual([
    expect.stringContaining('Nothing calls the service "api"'),
  ]);
});
