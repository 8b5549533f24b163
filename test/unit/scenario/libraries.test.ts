// What real handlers use, beside their services.
import { randomUUID, scrypt } from "node:crypto";
import fs from "node:fs";
import { promisify } from "node:util";
import { check, scenario } from "rmc";
import { expect, test } from "vitest";

class Bank {
  paid = [];
  load() {}
  pay(id) {
    this.paid.push(id);
  }
}

const running = (run, more) =>
  scenario({ services: { bank: () => new Bank() }, processes: { handler: { run } }, ...more });
const canPay = async (run, more) =>
  (await check(running(run, more).reachable("pays", (s) => s.bank.paid.length > 0))).properties[1].verdict === "holds";
const hash = () => promisify(scrypt)("wrong", "salt", 8, { N: 2 });

test.each([
  ["node:crypto", hash],
  ["WebCrypto", () => crypto.subtle.digest("SHA-256", new Uint8Array(1))],
])("a reply or a timer can overtake %s", async (_, work) => {
  const unawaited = async ({ bank }) => {
    let isDenied = false;
    work().then(() => (isDenied = true));
    await bank.load();
    if (!isDenied) await bank.pay();
  };
  const timed = async ({ bank }) => {
    if ((await Promise.race([work(), new Promise((wake) => setTimeout(wake, 50, "late"))])) === "late")
      await bank.pay();
  };
  expect([await canPay(unawaited), await canPay(timed), await canPay(timed, { timeouts: 0 })]).toEqual([
    true,
    true,
    false,
  ]);
});

test("cryptography that races with nothing adds no state", async () => {
  const [bare, hashing] = [
    await check(running(({ bank }) => bank.pay())),
    await check(running(({ bank }) => hash().then(() => bank.pay()))),
  ];
  expect(hashing.states).toBe(bare.states);
});

test("a Request and a Response in memory work", async () => {
  const run = async ({ bank }) => {
    const { id } = await new Request("https://shop.invalid/", { method: "POST", body: '{"id":7}' }).json();
    await bank.pay(await Response.json(id).json());
  };
  expect((await check(running(run).reachable("pays 7", (s) => s.bank.paid[0] === 7))).verdict).toBe("holds");
});

test("a logger that writes to the descriptor of stdout is no use of a file", async () => {
  expect(await canPay(({ bank }) => new Promise((done) => fs.write(1, "a line\n", done)).then(() => bank.pay()))).toBe(
    true,
  );
});

test("an id that holds a time is never given to a service as another", async () => {
  const kept = randomUUID;
  const v7 = () => kept().replace(/^(.{14})4/, "$17");
  await expect(check(running(({ bank }) => bank.pay(v7())))).rejects.toMatchObject({ code: "nondeterministic" });
});
