// The programs whose runs are in the two dumps beside this file. rmc at commit 93fd4f4 wrote those, with LangGraph.js
// 1.7.5, and each run was left as its name says: by a question, or by SIGKILL at the `point` in STOPS.

/** Where the process was killed, after it had taken the answer "yes". */
export const STOPS = {
  answered: "answered",
  "in-doubt": "charge:fired",
  unsent: "charge:firing",
  recorded: "charge:recorded",
  resendable: "notify:fired",
  "many-in-doubt": "payout 11:fired",
};

export const NAMES = ["finished", "parked", ...Object.keys(STOPS)];

const A_CENTURY = 100 * 365 * 86_400_000;

/** `send(run, name, key)` is the receiver. */
function steps(id, effect, { send, point }) {
  const act = async (name, options) => {
    const fire = async (key) => {
      point(`${name}:firing`);
      send(id, name, key);
      point(`${name}:fired`);
      await new Promise((later) => setTimeout(later, name.startsWith("payout") ? 200 : 0));
      return `${name} of ${id}`;
    };
    const result = await effect(name, fire, options);
    point(`${name}:recorded`);
    return result;
  };
  return {
    quote: () => act("quote"),
    async pay() {
      point("answered");
      await act("reserve");
      const payouts = id.endsWith("many-in-doubt") ? 12 : 0;
      await Promise.all(Array.from({ length: payouts }, (_item, index) => act(`payout ${index}`)));
      return act("charge");
    },
    notify: () => act("notify", { idempotentFor: A_CENTURY }),
  };
}

/** The work of a run under `createGuard`. */
export const work = (id, hooks) => async (run) => {
  const { quote, pay, notify } = steps(id, (...args) => run.effect(...args), hooks);
  if (run.state === undefined) await run.ask({ step: "pay", quote: await quote() });
  if (run.question) return;
  if (run.state.step === "pay") await run.commit({ step: "notify", answer: run.answer, receipt: await pay() });
  if (run.state.step === "notify") await run.commit({ ...run.state, step: "done", notice: await notify() });
};

/** A graph whose node fires an effect before its question. If `isNested`, that node is in a subgraph. */
export function graph({ Annotation, StateGraph, interrupt }, { effect, guardGraph }, checkpointer, hooks, isNested) {
  const State = Annotation.Root({
    id: Annotation(),
    answer: Annotation(),
    receipt: Annotation(),
    notice: Annotation(),
  });
  const pay = async ({ id }) => {
    await steps(id, effect, hooks).quote();
    return { answer: interrupt("Pay?"), receipt: await steps(id, effect, hooks).pay() };
  };
  const nested = new StateGraph(State).addNode("inner", pay).addEdge("__start__", "inner").compile();
  const builder = new StateGraph(State)
    .addNode("pay", isNested ? nested : pay)
    .addNode("notify", async ({ id }) => ({ notice: await steps(id, effect, hooks).notify() }))
    .addEdge("__start__", "pay")
    .addEdge("pay", "notify");
  return guardGraph(builder.compile({ checkpointer }));
}
