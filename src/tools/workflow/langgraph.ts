// Drafts a workflow from a compiled LangGraph.js graph. It reads the graph's builder, and runs none of its nodes.
import { besideApprovals, type Placed } from "../../../models/workflow/order.ts";
import { RmcError } from "../../base/errors.ts";
import { refuseStray } from "../../base/options.ts";
import { printable } from "../../base/text.ts";
import type { StepInput, WorkflowInput } from "./schema.ts";

export interface WorkflowDraft {
  readonly workflow: WorkflowInput & { readonly steps: readonly StepInput[] };
  /** What could not be carried over, and what was guessed. */
  readonly warnings: readonly string[];
  /** The draft as a file, with the warnings as comments. */
  readonly yaml: string;
}

type Runnable = { readonly func?: unknown };
type RetryPolicy = { readonly maxAttempts?: number };
type Branch = { readonly path?: Runnable; readonly ends?: Record<string, string> };

interface NodeSpec {
  readonly runnable?: Runnable;
  readonly ends?: readonly string[];
  readonly subgraphs?: readonly unknown[];
  readonly retryPolicy?: RetryPolicy;
  readonly errorHandlerNode?: string;
}

interface Builder {
  readonly nodes: Readonly<Record<string, NodeSpec>>;
  readonly edges: ReadonlySet<readonly [string, string]>;
  readonly waitingEdges?: ReadonlySet<readonly [readonly string[], string]>;
  readonly branches?: Readonly<Record<string, Record<string, Branch>>>;
}

interface Compiled {
  readonly name?: string;
  readonly builder: Builder;
  readonly interruptBefore?: readonly string[] | "*";
  readonly interruptAfter?: readonly string[] | "*";
  readonly retryPolicy?: RetryPolicy;
}

/** The edges of one join share their `join`, which lists its sources. */
type Edge = { readonly from: string; readonly to: string; readonly join?: readonly string[] };
type Warn = (warning: string) => void;

const START = "__start__";
const END = "__end__";
/** A call of `interrupt` or a new `NodeInterrupt`, also as bundlers write them: `(0, langgraph.interrupt)(…)`. */
const INTERRUPT = /\b(?:interrupt|NodeInterrupt|GraphInterrupt)(?:\$?\d+)?\)?\s*\(/g;
const JUMP = /\b(?:goto|Send\d*)\b/;

/**
 * Drafts a workflow from the result of `graph.compile()`. The draft can be violated, but it cannot pass until a person
 * has checked it against the code and removed its `draft: true`.
 */
export function fromLangGraph(compiledGraph: object, ...stray: never[]): WorkflowDraft {
  refuseStray(stray, { owner: "fromLangGraph" });
  const graph = compiledGraph as Compiled;
  if (!(graph?.builder?.edges instanceof Set)) {
    const advice = "It needs the result of compile() on a StateGraph; an entrypoint has no edges to read.";
    throw new RmcError("not-a-graph", `fromLangGraph was not given a compiled graph. ${advice}`);
  }
  const warnings = [
    "A graph does not say what its nodes do. Each effect is drafted as plain: mark those that are none, keyed or transactional.",
    "An interrupt or a goto is found only in the source of a node or a router. Look for those that a helper or a tool makes.",
    "The runtime is LangGraph's default, on one worker. Set workers, deliveries and starts to match your deployment.",
  ];
  const warn: Warn = (warning) => warnings.push(warning);
  const needs = needsOf(graph.builder, edgesOf(graph.builder, warn), warn);
  const pausesAfter = (id: string): boolean => isAmong(id, graph.interruptAfter);
  const steps = [...needs].flatMap(([id, before]): (StepInput & Placed)[] => {
    const step = { id, needs: before.map((need) => (pausesAfter(need) ? `after ${need}` : need)) };
    const pause = { id: `after ${id}`, needs: [id], effect: "none", approval: true } as const;
    return [{ ...step, ...approvalOf(graph, id, warn), ...retryOf(graph, id) }, ...(pausesAfter(id) ? [pause] : [])];
  });
  if (besideApprovals(steps).some((step) => step.approval)) {
    warn(
      "Several interrupts can wait at once, and a resume that names no id opens them all. Try --fault shared-answer.",
    );
  }
  const workflow = { name: graph.name ?? "workflow", draft: true, steps, runtime: { durability: "async" } } as const;
  return { workflow, warnings, yaml: yamlOf(workflow, warnings) };
}

function edgesOf({ nodes, edges, waitingEdges, branches = {} }: Builder, warn: Warn): Edge[] {
  const all: Edge[] = [...edges].map(([from, to]) => ({ from, to }));
  for (const [sources, to] of waitingEdges ?? []) all.push(...sources.map((from) => ({ from, to, join: sources })));
  const choose = (from: string, targets: readonly string[], how: string): void => {
    warn(`${how} from ${from} to ${targets.join(" or ")} is not carried over: the draft runs every target, once.`);
    all.push(...targets.map((to) => ({ from, to })));
  };
  for (const [from, { runnable, ends, errorHandlerNode }] of Object.entries(nodes)) {
    if (ends?.length) choose(from, ends, "The conditional edge (a Command)");
    else if (JUMP.test(sourceOf(runnable))) {
      warn(`${from} seems to return a goto, which is not carried over. Its target runs besides, and so may run twice.`);
    }
    if (errorHandlerNode) choose(from, [errorHandlerNode], "The conditional edge (on an error)");
  }
  const unlisted: string[] = [];
  for (const [from, conditions] of Object.entries(branches)) {
    for (const { path, ends } of Object.values(conditions)) {
      if (JUMP.test(sourceOf(path))) warn(`The router of ${from} seems to fan out. The draft runs each target once.`);
      if (ends) choose(from, [...new Set(Object.values(ends))], "The conditional edge");
      else unlisted.push(from);
    }
  }
  const orphans = Object.keys(nodes).filter((id) => !all.some(({ to }) => to === id));
  for (const from of unlisted) {
    const targets = orphans.filter((id) => id !== from);
    const guess =
      targets.length > 0 ? `The draft takes them to be ${targets.join(" and ")}.` : "The draft leaves it out.";
    warn(`The conditional edge from ${from} does not list its targets, and may close a cycle. ${guess}`);
    all.push(...targets.map((to) => ({ from, to })));
  }
  return all.filter(({ to }) => to !== END);
}

/** What each node needs, in an order in which they can run. An edge that closes a cycle is dropped. */
function needsOf({ nodes }: Builder, edges: readonly Edge[], warn: Warn): Map<string, string[]> {
  const kept: Edge[] = [];
  const order: string[] = [];
  const visit = (id: string, trail: readonly string[]): void => {
    for (const edge of edges.filter(({ from }) => from === id).reverse()) {
      if (trail.includes(edge.to)) {
        const cycle = [...trail.slice(trail.indexOf(edge.to)), edge.to].join(" → ");
        warn(`The cycle ${cycle} is not carried over: the draft goes round once.`);
        continue;
      }
      kept.unshift(edge);
      if (!order.includes(edge.to)) visit(edge.to, [...trail, edge.to]);
    }
    order.unshift(id);
  };
  for (const id of [START, ...Object.keys(nodes)]) if (!order.includes(id)) visit(id, [id]);

  const needs = new Map<string, string[]>();
  for (const id of order.filter((node) => node !== START)) {
    const incoming = kept.filter(({ to }) => to === id);
    const triggers = [...new Set(incoming.map(({ from, join }) => (join ? `[${join.join(", ")}]` : from)))];
    if (triggers.length > 1) {
      warn(`${id} has separate edges from ${triggers.join(" and ")}, and can run once for each. The draft joins them.`);
    }
    needs.set(id, [...new Set(incoming.map(({ from }) => from).filter((from) => from !== START))]);
  }
  return needs;
}

/** Whether a node waits for an answer, and where. */
function approvalOf(graph: Compiled, id: string, warn: Warn): Pick<StepInput, "approval" | "fires"> {
  const { runnable, subgraphs } = graph.builder.nodes[id];
  if (subgraphs?.length)
    warn(`${id} is a subgraph, drafted as one step. Its own steps and approvals are not carried over.`);
  const pauses = pausesIn(runnable);
  if (pauses > 0) warn(`${id} interrupts itself. If its effect comes before that, add fires: before-approval.`);
  if (pauses > 1) warn(`${id} has ${pauses} interrupts, drafted as one approval. Code between them runs again.`);
  if (Object.values(graph.builder.branches?.[id] ?? {}).some(({ path }) => pausesIn(path) > 0)) {
    warn(`The router of ${id} interrupts. A router is part of its node, so resuming runs all of ${id} again.`);
    return { approval: true, fires: "before-approval" };
  }
  return pauses > 0 || isAmong(id, graph.interruptBefore) ? { approval: true } : {};
}

/** LangGraph counts the first attempt too, and makes 3 by default. */
function retryOf(graph: Compiled, id: string): Pick<StepInput, "retry"> {
  const { retryPolicy = graph.retryPolicy } = graph.builder.nodes[id];
  return retryPolicy ? { retry: Math.min(Math.max((retryPolicy.maxAttempts ?? 3) - 1, 0), 100) } : {};
}

function pausesIn(runnable: Runnable | undefined): number {
  return sourceOf(runnable).match(INTERRUPT)?.length ?? 0;
}

function sourceOf(runnable: Runnable | undefined): string {
  return String(runnable?.func ?? "");
}

function isAmong(id: string, ids: Compiled["interruptBefore"]): boolean {
  return ids === "*" || (ids?.includes(id) ?? false);
}

/** Written by hand, so that importing the library does not load a YAML package. A JSON string is valid YAML. */
function yamlOf({ name, steps, runtime }: WorkflowDraft["workflow"], warnings: readonly string[]): string {
  const quoted = (text: string | undefined): string => JSON.stringify(text);
  return [
    ...warnings.map((warning) => `# ${printable(warning)}`),
    `name: ${quoted(name)}`,
    "draft: true # Remove this line once you have checked each step against the code. Until then, nothing passes.",
    "steps:",
    ...steps.flatMap(({ id, needs = [], effect = "plain", approval, fires, retry }) => [
      `  - id: ${quoted(id)}`,
      `    needs: [${needs.map(quoted).join(", ")}]`,
      `    effect: ${effect}`,
      ...(approval ? ["    approval: true"] : []),
      ...(fires ? [`    fires: ${fires}`] : []),
      ...(retry === undefined ? [] : [`    retry: ${retry}`]),
    ]),
    "runtime:",
    `  durability: ${runtime?.durability}`,
    "",
  ].join("\n");
}
