// A fork is a copy of a checkpoint under a new id. Task ids derive from a checkpoint's id, so the copy has no writes,
// no answer and no effects of its own yet, and nothing stored on the first branch has to be hidden or overwritten.
import { randomUUID } from "node:crypto";
import { ROOT } from "../core/run.ts";
import { unsupported } from "../errors.ts";
import { contentOf } from "./content.ts";
import { rootOf } from "./guarded.ts";
import type { CompiledGraph } from "./internals.ts";
import { tasksOf } from "./questions.ts";
import { at, isInterruptId, NULL_TASK, namespaceOf, RESUME, RETURN, type Saver, type Tuple } from "./types.ts";

/** 100 ns ticks from 1582, when the clock of a UUID starts, to 1970. */
const UUID_EPOCH = 122_192_928_000_000_000n;

/** A version 6 UUID, as LangGraph makes. It sorts just after `after`, or else just before any made from now on. */
export function newCheckpointId(after?: string): string {
  const ticks =
    after === undefined
      ? BigInt(Date.now()) * 10_000n + UUID_EPOCH - 1n
      : BigInt(`0x${after.slice(0, 8)}${after.slice(9, 13)}${after.slice(15, 18)}`) + 1n;
  const time = ticks.toString(16).padStart(15, "0");
  return `${time.slice(0, 8)}-${time.slice(8, 12)}-6${time.slice(12)}${randomUUID().slice(18)}`;
}

/** The copy is a sibling of its source. As a child, a DeltaChannel would replay the first branch's writes into it. */
export function copyForFork(source: Tuple, id: string, isAnswered: boolean): Tuple {
  const { rmc_asked_by: inherited, rmc_question: question, ...metadata } = source.metadata ?? {};
  const [interrupt] = [...tasksOf(source).values()].flatMap((task) => task.interrupts);
  const asked = {
    rmc_asked_by: inherited ?? askerAt(source),
    rmc_question: question ?? (interrupt && contentOf(interrupt.value)),
  };
  return {
    config: at(source.config, id),
    checkpoint: { ...source.checkpoint, id, ts: new Date().toISOString() },
    metadata: { ...metadata, source: "fork", ...(isAnswered ? asked : {}) },
    parentConfig: source.parentConfig,
    pendingWrites: [],
  };
}

function askerAt(tuple: Tuple): string | undefined {
  return [...tasksOf(tuple)].find(([, task]) => task.questions.length > 0 || task.answers > 0)?.[0];
}

/** Throws unless running the step at `source` again would repeat only what comes after its one question. */
export async function checkForkable(
  saver: Saver,
  graph: CompiledGraph,
  source: Tuple,
  isAnswered: boolean,
): Promise<void> {
  const { id } = source.checkpoint;
  const refusal = (reason: string): Error => unsupported(`Cannot fork at checkpoint ${id}: ${reason}.`);
  const instead = "Fork there with null as the input instead: that runs the whole step again, effects and all";
  for await (const { config, metadata } of saver.list(rootOf(source.config))) {
    const namespace = namespaceOf(config);
    if (namespace === ROOT) continue;
    if (!namespace.includes(":"))
      throw refusal("a subgraph has `checkpointer: true`, and both branches would share its state");
    if (isAnswered && metadata?.parents?.[ROOT] === id) throw refusal(`its step ran a subgraph. ${instead}`);
  }
  if (!isAnswered) return;

  if (askerAt(source) === undefined) throw refusal("its step asked no question");
  const writes = source.pendingWrites ?? [];
  const { tasks } = await graph.getState(at(source.config, id));
  const askers = [...tasksOf(source).values()].filter((task) => task.questions.length > 0);
  if (tasks.length > 1 || askers.length > 1 || writes.some(([, channel]) => channel === RETURN))
    throw refusal(`its step has several tasks. ${instead}`);
  const isFork = source.metadata?.rmc_asked_by !== undefined;
  const isFiledAnswer = (task: string): boolean => isInterruptId(task) || (isFork && task === NULL_TASK);
  const answered = writes.filter(([task, channel]) => channel === RESUME && isFiledAnswer(task)).map(([task]) => task);
  const questions = new Set([...askers.flatMap((task) => task.questions), ...answered]);
  if (questions.size > 1) throw refusal(`its step asked several questions. ${instead}`);
}
