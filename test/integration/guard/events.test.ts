import { guardSaver } from "rmc/langgraph";
import { describe, expect, test } from "vitest";
import { latch, refused, severable, whenFree } from "../../unit/guard/support.ts";
import { CALLS, chain, resume, useThreads } from "./graphs.ts";

const thread = useThreads(null, "memory");

function listening() {
  const events = [];
  const t = thread({ onEvent: (event) => events.push(event) });
  const heard = () =>
    events.splice(0).map(({ run, type, code, name }) => run === t.id && [type, code ?? name].join(" ").trim());
  return { t, heard };
}

describe.each(CALLS)("%s", (_name, call) => {
  test("onEvent hears of each claim, replay, doubt and refusal once", async () => {
    const { t, heard } = listening();
    const graph = t.guard(chain({ pay: t.flaky("pay"), ship: () => t.lose("ship") }));
    await expect(call(graph, { amount: 1 }, t.config)).rejects.toThrow("once");
    expect(heard()).toEqual(["claim"]);
    await refused(call(graph, resume("yes"), t.config), "not-waiting");
    expect(heard()).toEqual(["refusal not-waiting"]);
    await refused(call(graph, null, t.config), "in-doubt");
    expect(heard()).toEqual(["claim", "replay pay", "doubt ship", "refusal in-doubt"]);
    await refused(graph.updateState(t.config, { amount: 2 }), "in-doubt");
    expect(heard()).toEqual(["refusal in-doubt"]);
  });

  test.each([
    ["throws", () => JSON.parse("{")],
    ["rejects", () => Promise.reject(new Error("no metrics"))],
    ["never returns", () => new Promise(() => {})],
  ])("an onEvent that %s changes nothing", async (_how, onEvent) => {
    const t = thread({ onEvent });
    const graph = t.guard(chain({ pay: t.gate("pay") }));
    await call(graph, { amount: 1 }, t.config);
    await call(graph, resume("yes"), t.config);
    await refused(call(graph, resume("yes"), t.config), "not-waiting");
    expect(t.fired).toEqual(["pay:yes"]);
  });
});

test("onEvent hears of a takeover", async () => {
  const { t, heard } = listening();
  const [line, cut] = [severable(t.store), latch()];
  const hang = () => new Promise(() => cut.open(Object.assign(line, { isCut: true })));
  const checkpointer = guardSaver(t.saver, { store: line.store, lease: 100 });
  t.guard(chain({ work: hang }), { checkpointer }).invoke({ amount: 1 }, t.config);
  await cut.opened;
  await whenFree(() => t.guard(chain({ work: () => {} })).invoke(null, t.config));
  expect(heard().filter((event) => event !== "refusal busy")).toEqual(["takeover", "claim"]);
});
