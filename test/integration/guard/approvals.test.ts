// Approvals that meet a call which has failed.

import { listRuns } from "rmc/guard";
import { describe, expect, test, vi } from "vitest";
import { refused } from "../../unit/guard/support.ts";
import { Command, chain, interrupt, resume, useThreads } from "./graphs.ts";

describe("an approval", () => {
  const thread = useThreads(null, "memory");

  test("is left to be recovered when a later step gives invalid state", async () => {
    let price = Number.NaN;
    const t = thread({ validate: ({ amount }) => !Number.isNaN(amount) });
    const pay = async ({ amount }) => ({ log: await t.fire(`pay ${amount}`) });
    const graph = t.guard(chain({ ask: () => void interrupt("Pay?"), quote: () => ({ amount: price }), pay }));
    await graph.invoke({ amount: 1 }, t.config);
    await refused(graph.invoke(resume("yes"), t.config), "invalid-state");
    expect(await listRuns(t.store, { stuck: true })).toMatchObject([{ run: t.id, status: "recoverable" }]);
    await refused(graph.invoke({ amount: 2 }, t.config), "unfinished");
    price = 1;
    await graph.invoke(null, t.config);
    expect(t.fired).toEqual(["pay 1"]);
  });

  test("at a breakpoint goes before an input that never reached the checkpoints, which is then new", async () => {
    const t = thread();
    const pay = async ({ amount }) => ({ log: await t.fire(`pay ${amount}`) });
    const graph = t.guard(chain({ pay }), { interruptBefore: ["pay"] });
    await graph.invoke({ amount: 1 }, t.config);
    const { config: pause } = await graph.getState(t.config);
    const send = () => graph.invoke({ amount: 2 }, t.at({ input_id: "m2" }));
    const put = vi.spyOn(t.saver, "put").mockRejectedValue(new Error("disk full"));
    await expect(send().finally(() => put.mockRestore())).rejects.toThrow("disk full");
    await graph.invoke(null, pause);
    expect(t.fired).toEqual(["pay 1"]);
    expect(await send()).toMatchObject({ amount: 2 });
  });

  test("at a breakpoint, with an update, is not dropped by new input when its call failed", async () => {
    const t = thread();
    const pay = async ({ amount }) => t.failOnce() ?? { log: await t.fire(`pay ${amount}`) };
    const graph = t.guard(chain({ pay }), { interruptBefore: ["pay"] });
    await graph.invoke({ amount: 1 }, t.config);
    const { config: pause } = await graph.getState(t.config);
    await expect(graph.invoke(new Command({ update: { amount: 5 } }), pause)).rejects.toThrow("once");
    await refused(graph.invoke({ amount: 2 }, t.config), "unfinished");
    await graph.invoke(null, t.config);
    expect(t.fired).toEqual(["pay 5"]);
  });
});
