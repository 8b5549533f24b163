import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { onTestFinished } from "vitest";
import { scratch } from "../../support/files.ts";

/** For `describe.skipIf`. Never true in CI, where a missing server must fail the tests. */
export const skipRedis = !process.env.CI && spawnSync("redis-server", ["--version"]).error !== undefined;

/** A server on loopback that accepts connections and says nothing, until the test ends. */
export async function silentServer() {
  const server = createServer((socket) => socket.on("error", () => {}).resume()).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return server;
}

/** Starts an empty Redis on loopback, until the test ends. `down` and `up` make an outage that loses its data. */
export async function startRedis(...flags) {
  const placeholder = await silentServer();
  const { port } = placeholder.address();
  await new Promise((closed) => placeholder.close(closed));
  const args = ["--bind", "127.0.0.1", "--port", String(port), "--save", "", "--dir", scratch(), ...flags];
  let server = null;
  const up = () =>
    new Promise((ready, fail) => {
      let log = "";
      server = spawn("redis-server", args);
      server.stdout.setEncoding("utf8").on("data", (text) => {
        log += text;
        if (log.includes("Ready to accept connections")) ready();
      });
      server.on("error", fail).on("close", () => fail(new Error(`Redis did not start:\n${log}`)));
    });
  const down = async () => {
    if (server.kill("SIGKILL")) await once(server, "exit");
  };
  onTestFinished(down);
  await up();
  return { url: `redis://127.0.0.1:${port}`, port, up, down };
}
