// Drafts workflows from graphs that the real LangGraph.js compiled.
import { expect, test } from "vitest";
import { loadPackages } from "../../../bench/guard/packages.ts";
import { verify } from "../../../src/tools/library.ts";
import { fromLangGraph } from "../../../src/tools/workflow/langgraph.ts";
import { normalizeWorkflow } from "../../../src/tools/workflow/normalize.ts";
import { parseWorkflow } from "../../../src/tools/workflow/parse.ts";

const { Annotation, Command, END, entrypoint, interrupt, MemorySaver, NodeInterrupt, Send, START, StateGraph } = (
  await loadPackages()
).langgraph;

const pass = () => ({});

function graphOf(nodes, edges) {
  const graph = new StateGraph(Annotation.Root({ value: Annotation() }));
  for (const [id, node] of Object.entries(nodes)) graph.addNode(id, ...[node].flat());
  for (const [from, to] of edges) graph.addEdge(from, to);
  return graph;
}

const needsOf = ({ workflow }) => Object.fromEntries(workflow.steps.map(({ id, needs }) => [id, needs]));

test("parallel approvals and their join carry over, and the file says the same", async () => {
  const ask = () => void interrupt("ok?");
  const edges = [
    [START, "draft"],
    ["draft", "legal"],
    ["draft", '財務 #"1"'],
    [["legal", '財務 #"1"'], "pay"],
    ["pay", END],
  ];
  const graph = graphOf({ pay: pass, draft: pass, legal: ask, '財務 #"1"': ask }, edges);
  const draft = fromLangGraph(graph.compile({ name: "contract" }));
  expect(draft.workflow.steps).toEqual([
    { id: "draft", needs: [] },
    { id: "legal", needs: ["draft"], approval: true },
    { id: '財務 #"1"', needs: ["draft"], approval: true },
    { id: "pay", needs: ["legal", '財務 #"1"'] },
  ]);
  expect(draft.warnings.join("\n")).not.toContain("not carried over");
  expect(draft.warnings.at(-1)).toContain("--fault shared-answer");
  expect(parseWorkflow(draft.yaml)).toEqual(normalizeWorkflow(draft.workflow));
  expect(await verify({ ...draft.workflow, draft: false }, { params: { "runtime.crashes": 0 } })).toMatchObject({
    model: "contract",
    verdict: "holds",
  });
});

test("the verdict on an effect ahead of interrupt() is what LangGraph does", async () => {
  let fired = 0;
  const pay = () => {
    fired++;
    interrupt("ok?");
  };
  const graph = graphOf({ pay }, [[START, "pay"]]).compile({ checkpointer: new MemorySaver() });
  const { workflow, warnings } = fromLangGraph(graph);
  expect([fired, warnings.at(-1)]).toEqual([0, expect.stringContaining("add fires: before-approval")]);
  const report = await verify(workflow, { params: { "steps.pay.fires": "before-approval", "runtime.crashes": 0 } });

  const config = { configurable: { thread_id: "1" } };
  await graph.invoke({ value: 1 }, config);
  await graph.invoke(new Command({ resume: "yes" }), config);
  expect([report.steps[0].violates, fired]).toEqual([["EO:pay"], 2]);
});

test("it names the cycles and conditional edges that it drops", () => {
  const graph = graphOf({ agent: pass, tools: pass }, [
    [START, "agent"],
    ["tools", "agent"],
  ]);
  const draft = fromLangGraph(graph.addConditionalEdges("agent", () => END, ["tools", END]).compile());
  expect(needsOf(draft)).toEqual({ agent: [], tools: ["agent"] });
  expect(draft.yaml).toContain("# The conditional edge from agent to tools or __end__ is not carried over");
  expect(draft.yaml).toContain("# The cycle agent → tools → agent is not carried over");
});

test("it drafts retries, and names routes it cannot see, subgraphs and edges that are no join", () => {
  const inner = graphOf({ inside: pass }, [[START, "inside"]]).compile();
  const nodes = { a: [pass, { ends: ["b"] }], b: inner, c: [pass, { retryPolicy: { maxAttempts: 2 } }], d: pass };
  const graph = graphOf(nodes, [
    [START, "a"],
    ["b", "d"],
    ["c", "d"],
  ]).addConditionalEdges("b", () => "c");
  const draft = fromLangGraph(graph.compile());
  expect(needsOf(draft)).toEqual({ a: [], b: ["a"], c: ["b"], d: expect.arrayContaining(["b", "c"]) });
  expect([draft.workflow.steps[2].retry, draft.yaml]).toEqual([1, expect.stringContaining("retry: 1")]);
  for (const words of ["(a Command) from a to b", "from b does not list", "b is a subgraph", "d has separate edges"]) {
    expect(draft.warnings.join("\n")).toContain(words);
  }
});

test("static interrupts become approvals", () => {
  const graph = graphOf({ a: pass, b: pass }, [
    [START, "a"],
    ["a", "b"],
  ]);
  expect(fromLangGraph(graph.compile({ interruptAfter: ["a"], interruptBefore: ["b"] })).workflow.steps).toEqual([
    { id: "a", needs: [] },
    { id: "after a", needs: ["a"], effect: "none", approval: true },
    { id: "b", needs: ["after a"], approval: true },
  ]);
});

const thread = { configurable: { thread_id: "1" } };
const CALM = { params: { "runtime.crashes": 0 } };
const chain = (...ids) => ids.slice(1).map((id, index) => [ids[index], id]);
const jump = () => new Command({ goto: "charge" });
const hidden = () => jump();

test.each([
  ["a goto beside an edge", jump, chain(START, "x", "y", "z", "charge"), "x seems to return a goto"],
  ["a goto from a helper", hidden, chain(START, "x", "y", "z", "charge"), "Look for those that a helper"],
  [
    "two joins",
    pass,
    [...chain(START, "x", "y", "z"), [["x", "y"], "charge"], [["y", "z"], "charge"]],
    "charge has separate edges from",
  ],
  ["two edges", pass, [...chain(START, "x", "y", "z", "charge"), ["x", "charge"]], "charge has separate edges from"],
])("a graph that charges twice through %s does not pass", async (_, x, edges, warning) => {
  let charges = 0;
  const graph = graphOf({ x, y: pass, z: pass, charge: () => void charges++ }, edges).compile();
  const { workflow, warnings } = fromLangGraph(graph);
  await graph.invoke({ value: 1 });
  expect([charges, (await verify(workflow, CALM)).verdict]).toEqual([2, "inconclusive"]);
  expect(warnings.join("\n")).toContain(warning);
});

test("a router that fans out is named", () => {
  const graph = graphOf({ split: pass, each: pass }, [[START, "split"]]);
  graph.addConditionalEdges("split", () => [1, 2].map((value) => new Send("each", { value })), ["each"]);
  expect(fromLangGraph(graph.compile()).yaml).toContain("# The router of split seems to fan out");
});

test("a thrown NodeInterrupt is an approval, and one in a router comes after the node's effect", async () => {
  let [isAllowed, fired] = [false, 0];
  const gate = () => {
    if (!isAllowed) throw new NodeInterrupt("Ask first.");
    return {};
  };
  const inNode = graphOf({ gate }, [[START, "gate"]]).compile({ checkpointer: new MemorySaver() });
  expect(await inNode.invoke({ value: 1 }, thread)).toHaveProperty("__interrupt__");
  expect(fromLangGraph(inNode).workflow.steps).toEqual([{ id: "gate", needs: [], approval: true }]);

  const route = () => {
    if (!isAllowed) throw new NodeInterrupt("Ask first.");
    return END;
  };
  const inRouter = graphOf({ pay: () => void fired++ }, [[START, "pay"]])
    .addConditionalEdges("pay", route, [END])
    .compile({ checkpointer: new MemorySaver() });
  await inRouter.invoke({ value: 1 }, thread);
  isAllowed = true;
  await inRouter.invoke(null, thread);
  const { workflow, yaml } = fromLangGraph(inRouter);
  expect([(await verify(workflow, CALM)).steps[0].violates, fired]).toEqual([["EO:pay"], 2]);
  expect(parseWorkflow(yaml)).toEqual(normalizeWorkflow(workflow));
});

test("the verdict on a start that is sent twice is what LangGraph does", async () => {
  let fired = 0;
  const graph = graphOf({ pay: () => void fired++ }, [[START, "pay"]]).compile({ checkpointer: new MemorySaver() });
  for (const value of [1, 1]) await graph.invoke({ value }, thread);
  const report = await verify(fromLangGraph(graph).workflow, { params: { ...CALM.params, "runtime.starts": 2 } });
  expect([report.steps[0].violates, fired]).toEqual([["EO:pay"], 2]);
});

test.each([
  ["bare", () => "yes", ["first", "second"], ["APPROVED:second"]],
  ["by-id", (id) => ({ [id]: "yes" }), ["first"], []],
])("the verdict on a %s answer that is sent twice is what LangGraph does", async (answers, resume, ran, violates) => {
  const opened = [];
  const asking = (id) => () => void (interrupt(id) && opened.push(id));
  const graph = graphOf({ first: asking("first"), second: asking("second") }, chain(START, "first", "second")).compile({
    checkpointer: new MemorySaver(),
  });
  const [{ id }] = (await graph.invoke({ value: 1 }, thread)).__interrupt__;
  for (const _ of [1, 2]) await graph.invoke(new Command({ resume: resume(id) }), thread);
  const params = { ...CALM.params, "runtime.deliveries": 2, "runtime.answers": answers };
  expect([opened, (await verify(fromLangGraph(graph).workflow, { params })).steps[1].violates]).toEqual([
    ran,
    violates,
  ]);
});

test("it refuses what is not a compiled graph", () => {
  for (const other of [graphOf({ a: pass }, []), entrypoint("flow", pass), null]) {
    expect(() => fromLangGraph(other)).toThrow(/not given a compiled graph/);
  }
});
