// Builds the state that a checkpoint or a node's update amounts to, for the validator.

import { isA } from "../../base/realms.ts";
import { isPlainObject } from "../../base/show.ts";
import type { CompiledGraph } from "./internals.ts";
import { START, type Write } from "./types.ts";

type Values = Record<string, unknown>;

/** Their values are not in a checkpoint. */
const UNSTORED = ["DeltaChannel", "UntrackedValue"];

const isField = (channel: string): boolean => !/^(__(?!root__$)|branch:|join:)/.test(channel);

export function fieldsOf(graph: CompiledGraph): string[] {
  return graph.streamChannelsList.filter(
    (name) => isField(name) && !UNSTORED.includes(graph.channels[name].lc_graph_name),
  );
}

/** The state once `writes` have gone through the graph's reducers. With no graph at hand, the values as they are. */
export function stateOf(graph: CompiledGraph | null, values: Values, writes: readonly Write[]): Values {
  if (!graph) return Object.fromEntries(Object.entries(values).filter(([name]) => isField(name)));
  const state: Values = {};
  for (const name of fieldsOf(graph)) {
    const updates = writes.filter(([channel]) => channel === name).map(([, value]) => copy(value));
    const channel = graph.channels[name].fromCheckpoint(updates.length > 0 ? copy(values[name]) : values[name]);
    if (updates.length > 0) channel.update(updates);
    if (channel.isAvailable()) state[name] = channel.get();
  }
  return state;
}

/** A checkpoint made from input holds it unapplied. These are the writes that it will become. */
export function inputWrites(values: Values): Write[] {
  const input = values[START];
  return typeof input === "object" && input !== null
    ? Object.entries(input).filter(([, value]) => value !== undefined)
    : [];
}

/** A copy for a reducer or a node to change in place. Instances of classes are shared, apart from messages. */
export function copy(value: unknown, copies = new Map<unknown, unknown>()): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  if (isA(value, Set)) return new Set(value);
  if (isA(value, Map)) return new Map(value);
  const type = Object.getPrototypeOf(value);
  if (!Array.isArray(value) && !isPlainObject(value) && !("getType" in value && "content" in value)) return value;
  const twin = (Array.isArray(value) ? [...value] : Object.setPrototypeOf({ ...value }, type)) as Values;
  copies.set(value, twin);
  for (const key of Object.keys(twin)) twin[key] = copy(twin[key], copies);
  return twin;
}
