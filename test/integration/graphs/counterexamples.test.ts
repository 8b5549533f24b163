import { describe, expect, test } from "vitest";
import { graphScenario, langgraph, rmc } from "./support.ts";

const { bugs } = await import("./bugs.mjs");

/** An application on LangGraph's own MemorySaver. A call that has crashed hears nothing more, and so stores nothing more. */
function appOf(build) {
  const checkpointer = new langgraph.MemorySaver();
  const fired = [];
  const invoke = (message, afterEffect = () => {}) => {
    const fire = async (_, { about }) => afterEffect(fired.push(about));
    return build({ checkpointer, fire }).invoke(message, { configurable: { thread_id: "by hand" } });
  };
  return {
    fired,
    invoke,
    crashAfterEffect: (message) =>
      new Promise((crashed) => invoke(message, () => new Promise(() => setTimeout(crashed, 20)))),
    loseReply: (message) => invoke(message, (count) => count === 1 && Promise.reject(new Error("reset"))),
  };
}

describe.each(Object.entries(bugs))("%s", (_, { fired, found = fired, byHand, approvedBy, ...spec }) => {
  test("is found by a scenario", async () => {
    const id = approvedBy ? "APPROVED:pay" : "EO:pay";
    const scenario = graphScenario({ ...spec, effects: { pay: { approvedBy } } });
    const [{ verdict, trace }] = (await rmc.check(scenario, { properties: [id], bail: true })).properties;
    expect(verdict).toBe("violated");
    expect(trace.steps.at(-1).state.effects.fired.map(({ about }) => about)).toEqual(found);
  });

  test("happens on the library itself", async () => {
    const app = appOf(spec.build);
    await byHand(app);
    expect(app.fired).toEqual(fired);
  });
});
