// `updateState` works out what runs next from the edges of one node, so it forgets what a goto or a sibling made due.
import { isPlainObject } from "../../base/show.ts";
import { unsupported } from "../errors.ts";
import { dueAt } from "./due.ts";
import { type CompiledGraph, GraphCommand } from "./internals.ts";
import { tasksOf } from "./questions.ts";
import type { ThreadCall } from "./session.ts";
import { at, type Checkpoint, type Config, overlay, PUSH, type Saver, START } from "./types.ts";

interface Update {
  readonly values?: unknown;
  readonly asNode?: string;
}

export type Supersteps = readonly { readonly updates: readonly Update[] }[];

/** A graph's own `bulkUpdateState`, on another checkpointer. */
export type Apply = (saver: Saver, supersteps: Supersteps) => Promise<Config>;

const SPECIAL = ["__end__", "__input__"];

/** The edit, changed if need be so that each task that was due is still due, unless the new values lead elsewhere. */
export async function planEdit(
  graph: CompiledGraph,
  session: ThreadCall,
  config: Config,
  supersteps: Supersteps,
  apply: Apply,
): Promise<Supersteps> {
  const { saver } = session;
  const updates = supersteps.flatMap((superstep) => superstep.updates);
  const state = await (Object.create(graph, { checkpointer: { value: saver } }) as CompiledGraph).getState(config);
  if (state.tasks.length === 0) return supersteps;
  const stored = tasksOf(await saver.getTuple(at(state.config, state.config.configurable?.checkpoint_id as string)));
  const pending = state.tasks.filter(({ id, name }) => !stored.get(id)?.isOver && name !== START);
  const takesStep = updates.some(
    ({ asNode = "" }) => SPECIAL.includes(asNode) || pending.some(({ name }) => name === asNode),
  );
  // The edit stands in for a task that was due, or ends the run, so a pause before that task is over.
  if (takesStep) session.keepsPauses = false;
  if (takesStep || updates.length !== 1 || updates[0].asNode === "__copy__") return supersteps;

  const [{ values, asNode }] = updates;
  if ((values === null || values === undefined) && asNode === undefined) return supersteps;
  const withValues = (other: unknown): Supersteps => [{ updates: [{ ...updates[0], values: other }] }];
  const dueAfter = async (other: unknown): Promise<string[]> => {
    let last: Checkpoint | undefined;
    const put = async (parent: Config, checkpoint: Checkpoint): Promise<Config> => {
      last = checkpoint;
      return at(parent, checkpoint.id);
    };
    await apply(overlay(saver, { put, putWrites: async () => {} }), withValues(other));
    return last ? dueAt(last) : [];
  };
  const missingFrom = (due: string[]): typeof pending =>
    pending.filter(({ name }) => !(due.includes(name) && due.splice(due.indexOf(name), 1)));

  const due = await dueAfter(values);
  // To act as an earlier node is to ask for what follows that node.
  if (asNode !== undefined && due.length > 0) return supersteps;
  const dropped = missingFrom(due);
  if (dropped.length === 0) return supersteps;
  const canCarry = isPlainObject(values) || values === null || values === undefined;
  const lost = canCarry ? missingFrom(await dueAfter({})).filter((task) => dropped.includes(task)) : dropped;
  if (lost.length === 0) return supersteps;

  if (canCarry && lost.every(({ path }) => path?.[0] !== PUSH)) {
    const carried = new GraphCommand({ update: values, goto: lost.map(({ name }) => name) });
    if (!missingFrom(await dueAfter(carried)).some((task) => lost.includes(task))) return withValues(carried);
  }
  throw unsupported(
    `This edit would drop node "${lost[0].name}", which is due to run. Put the change in that node's answer. To skip ` +
      `the node on purpose, give its name, or "__end__", as the edit's asNode.`,
  );
}
