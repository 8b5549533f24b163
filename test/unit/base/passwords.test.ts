import { once } from "node:events";
import { createServer } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { hidePasswords } from "../../../src/base/passwords.ts";
import { postgresUrl, withoutPassword } from "../../../src/tools/conform/databases.ts";
import { connect } from "../../../src/tools/sweep/queue/connection.ts";

/** Both ends of a password, so that a leak of either shows. */
const LEAK = /7391|Zebra/;
const punctuation = fc.string({ unit: fc.constantFrom(..."/?#%&@:\\\"' +.$"), maxLength: 3 });
const passwords = punctuation.map((middle) => `7391${middle}Zebra`);

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

describe("whatever a password holds", () => {
  test.each([
    (password) => `postgres://app:${password}@127.0.0.1:5432/db`,
    (password) => `postgres://app:${password}@127.0.0.1`,
    (password) => `postgres:app:${password}@127.0.0.1/db`,
    (password) => `postgres://127.0.0.1/db?PASSWORD=${password}&sslmode=disable`,
    (password) => `postgres://127.0.0.1/db&password=${password}`,
  ])("a PostgreSQL URL is refused, or shown without it (%#)", (urlWith) => {
    const shown = (given) => {
      try {
        return withoutPassword(postgresUrl(given));
      } catch (error) {
        return error.message;
      }
    };
    fc.assert(
      fc.property(passwords, (password) => !LEAK.test(shown(urlWith(password)))),
      { seed: 1, numRuns: 500 },
    );
  });

  test.each([
    (password) => `redis://:${password}@cache`,
    (password) => `redis://${password.replaceAll(":", "")}@cache`,
    (password) => `--url= "postgresql+psycopg://app:${password}@db"`,
    (password) => `app:${password}@db`,
    (password) => `host=db password=${password} port=1`,
  ])("it is hidden in a message that repeats an argument (%#)", (wordWith) => {
    const isHidden = (word) => !LEAK.test(hidePasswords(`'${word}' or ${JSON.stringify(word)}`, [word]));
    fc.assert(fc.property(passwords.map(wordWith), isHidden), { seed: 1, numRuns: 500 });
  });
});

test("the rest of a message stays, even if the password is a common word", () => {
  const message = "postgres://postgres@db has no postgres store\n at file:///a/node_modules/@b/c.js:1:2";
  expect(hidePasswords(message, ["postgres://postgres:postgres@db"])).toBe(message);
});

describe("a connection to Redis", () => {
  test.each(["rediss://HOST", "REDISS://HOST", " Rediss://HOST\n", "rediss://HOST/0?tls="])(
    "to %j starts TLS, and names the server",
    async (pattern) => {
      const names = [];
      const SNICallback = (name, refuse) => {
        names.push(name);
        refuse(new Error("no certificate"));
      };
      const port = await listening(createTlsServer({ SNICallback }));
      await expect(connect(pattern.replace("HOST", `:secret@localhost:${port}`))).rejects.toThrow("Could not use");
      expect(names).toEqual(["localhost"]);
    },
  );

  test("does not repeat a server that repeats the password", async () => {
    const refusal = "-ERR unknown command 'AUTH', with args beginning with: '7391Zebra'\r\n";
    const port = await listening(
      createServer((socket) =>
        socket
          .on("error", () => {})
          .on("data", (commands) => socket.write(refusal.repeat(String(commands).split("*").length - 1))),
      ),
    );
    const { message } = await connect(`redis://:7391Zebra@127.0.0.1:${port}`).catch((error) => error);
    expect(message).toContain("unknown command 'AUTH'");
    expect(message).not.toMatch(LEAK);
  });
});
