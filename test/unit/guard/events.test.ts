import { expect, test, vi } from "vitest";
import { createGuard, memoryStore } from "../../../src/entries/guard.ts";
import { refused, severable } from "./support.ts";

/** Is refused while busy, dies, is taken over, replays one effect and leaves another in doubt. */
async function story(onEvent) {
  let now = 0;
  const store = memoryStore({ now: () => now });
  const line = severable(store);
  const guard = createGuard({ store, onEvent });
  const quote = vi.fn(() => "card 4242");
  const dying = createGuard({ store: line.store, onEvent }).run("order", async (run) => {
    await run.effect("quote", quote);
    await refused(guard.run("order", vi.fn()), "busy");
    line.isCut = true;
  });
  await refused(dying, "store-unavailable");
  now = 60_000;
  const recovery = guard.run("order", async (run) => {
    await run.effect("quote", quote);
    await run.effect("charge", vi.fn().mockRejectedValue(new Error("timed out")));
  });
  await refused(recovery, "in-doubt");
  expect(quote).toHaveBeenCalledOnce();
}

test("onEvent hears of each claim, refusal, takeover, replay and doubt, once", async () => {
  const events = [];
  await story((event) => events.push(event));
  expect(events).toMatchObject([
    { type: "claim", run: "order", token: 1 },
    { type: "refusal", run: "order", code: "busy" },
    { type: "refusal", code: "store-unavailable" },
    { type: "takeover", run: "order", token: 2, from: events[0].owner },
    { type: "claim", token: 2 },
    { type: "replay", run: "order", name: "quote" },
    { type: "doubt", run: "order", name: "charge", key: expect.stringMatching(/^[\da-f]{32}$/) },
    { type: "refusal", code: "in-doubt" },
  ]);
  expect(JSON.stringify(events)).not.toContain("4242");
});

test.each([
  ["throws", () => expect.unreachable()],
  ["rejects", () => Promise.reject(new Error("no metrics"))],
  ["never ends", () => new Promise(() => {})],
])("a listener that %s changes nothing", (_name, onEvent) => story(onEvent));

test("onEvent must be a function", () => {
  expect(() => createGuard({ store: memoryStore(), onEvent: console })).toThrow(/must be a function/);
});
