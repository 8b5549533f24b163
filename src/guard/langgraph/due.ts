// Reads from a checkpoint which nodes are due, and whether they stand behind a static breakpoint.
import type { Loop, PregelTask } from "./internals.ts";
import { type Breakpoints, type Checkpoint, START } from "./types.ts";

const HIDDEN = "langsmith:hidden";

/** The nodes that edges, gotos and Sends lead to, whether or not the graph still has them. A Send counts each time. */
export function dueAt({ channel_values: values }: Checkpoint): string[] {
  const sends = [values.__pregel_tasks ?? []].flat(2) as { node?: string }[];
  const nodes = Object.entries(values).flatMap(([channel, value]) => {
    const [, sources, joined] = /^join:(.*):([^:]*)$/.exec(channel) ?? [];
    if (joined !== undefined) return sources.split("+").length === (value as unknown[]).length ? joined : [];
    return /^branch:to:(.*)$/s.exec(channel)?.[1] ?? [];
  });
  return [...new Set(nodes), ...sends.flatMap((send) => send?.node ?? [])].filter((node) => node !== "__end__");
}

/** Whether LangGraph would have paused before `tasks`, had it not been told to go on. */
export function isAtBreakpoint(loop: Loop, tasks: readonly PregelTask[]): boolean {
  const visible = tasks.filter(({ config }) => !config.tags?.includes(HIDDEN)).map(({ name }) => name);
  if (stopsAt(loop.interruptBefore, visible)) return true;
  return loop.checkpointMetadata.source === "loop" && stopsAt(loop.interruptAfter, lastToRun(loop.checkpoint));
}

const stopsAt = (breakpoints: Breakpoints, nodes: readonly string[]): boolean =>
  nodes.some((node) => breakpoints === "*" || breakpoints.includes(node));

/** The nodes that have seen the newest version of their triggers. One that a Send started has seen none, and counts. */
function lastToRun({ versions_seen: seen }: Checkpoint): string[] {
  const nodes = Object.keys(seen).filter((node) => node === START || !node.startsWith("__"));
  const versionsOf = (node: string): (number | string)[] => Object.values(seen[node]);
  const newest = nodes.flatMap(versionsOf).sort((a, b) => (a < b ? 1 : -1))[0];
  return nodes.filter((node) => node !== START && (versionsOf(node).length === 0 || versionsOf(node).includes(newest)));
}
