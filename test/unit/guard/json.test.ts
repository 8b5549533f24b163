// A result comes back as JSON, the first time too, and its type says so.
import { EventEmitter } from "node:events";
import { expect, test, vi } from "vitest";
import { createGuard, memoryStore } from "../../../src/entries/guard.ts";

const circular = { id: "ch_1", request: {} };
circular.request.response = circular;

class Receipt {
  #cents = 100;
  id = "ch_1";
  get cents() {
    return this.#cents;
  }
  get broken() {
    throw new Error("not loaded");
  }
  refund() {}
}

test.each([
  ["nothing", undefined, undefined],
  ["a bigint", { cents: 10n ** 20n }, { cents: "100000000000000000000" }],
  ["a Date", { at: new Date(0) }, { at: "1970-01-01T00:00:00.000Z" }],
  ["a Map and a Set", new Map([["ids", new Set([1, 2])]]), [["ids", [1, 2]]]],
  ["a cycle", circular, { id: "ch_1", request: {} }],
  ["a class instance", new Receipt(), { id: "ch_1", cents: 100 }],
  ["a Response", new Response("{}", { status: 201 }), expect.objectContaining({ ok: true, status: 201 })],
  ["an error", new RangeError("declined"), { name: "RangeError", message: "declined" }],
  ["a socket", { ok: true, socket: new EventEmitter() }, { ok: true }],
  ["a toJSON that throws", { ok: true, raw: { toJSON: () => JSON.parse("{") } }, { ok: true }],
  ["gaps in a list", [undefined, () => {}, Number.NaN], [null, null, null]],
])("a result with %s is recorded, and is the same on replay", async (_kind, result, expected) => {
  const guard = createGuard({ store: memoryStore() });
  const fire = vi.fn(() => result);
  for (const _ of ["first", "replay"])
    expect(await guard.run("r", (run) => run.effect("charge", fire))).toStrictEqual(expected);
  expect(fire).toHaveBeenCalledOnce();
});
