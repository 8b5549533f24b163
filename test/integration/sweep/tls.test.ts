import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { rmc, start } from "../../support/cli.ts";
import { scratch } from "../../support/files.ts";
import { skipRedis, startRedis } from "./redis.ts";

test.skipIf(skipRedis)(
  "a sweep runs through a TLS proxy that routes by name, if it trusts the certificate",
  async () => {
    const pem = join(scratch(), "localhost.pem");
    const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost";
    execFileSync("openssl", [...request.split(" "), "-keyout", `${pem}.key`, "-out", pem], { stdio: "ignore" });
    const redis = await startRedis("--requirepass", "a/b%c");
    const proxy = createServer({ key: readFileSync(`${pem}.key`), cert: readFileSync(pem) }, (client) => {
      if (client.servername !== "localhost") return client.destroy();
      const server = connect(redis.port, "127.0.0.1");
      client
        .on("error", () => {})
        .pipe(server.on("error", () => {}))
        .pipe(client);
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());

    const queue = ["--redis", `REDISS://:a%2Fb%25c@localhost:${proxy.address().port}`];
    const sweep = ["sweep", "--combine", "0", "--no-cache"];
    expect(await rmc([...sweep, ...queue])).toMatchObject({ code: 2, stderr: expect.stringContaining("certificate") });
    const env = { NODE_EXTRA_CA_CERTS: pem };
    const worker = start(["worker", "--workers", "1", ...queue], { env });
    onTestFinished(() => void worker.child.kill("SIGKILL"));
    expect(await rmc([...sweep, ...queue], { env })).toMatchObject({ code: 0, stdout: (await rmc(sweep)).stdout });
  },
);
