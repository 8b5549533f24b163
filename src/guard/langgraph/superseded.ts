// A task has one row for its question and one for its answers, and each write replaces the last. So one that a former
// owner sent long ago can put back a question that was answered since, and the answer to the present one is then turned
// away. So whenever a task moves on from a question, that is first filed in a row which nothing replaces.
import { digestOf } from "../options.ts";
import type { Interrupt } from "./internals.ts";
import { type AskingTask, tasksOf } from "./questions.ts";
import { INTERRUPT, RESUME, type StoredWrite, type Tuple, type Write } from "./types.ts";

const SUCCESSION = "__rmc_succession__";

interface Succession {
  readonly task: string;
  /** Of the claim that filed it. */
  readonly token: number;
  readonly before: readonly string[];
  readonly interrupts: readonly Interrupt[];
  readonly answers: readonly unknown[];
}

const idsOf = (interrupts: readonly Interrupt[]): string => interrupts.map(({ id }) => id).join();

/** What to file, and under which id, if these writes take a task on from a question to another, or to a later answer. */
export function successionOf(
  task: string,
  token: number,
  stored: AskingTask,
  writes: readonly Write[],
): [Write[], string] | undefined {
  const asked = writes.flatMap(([channel, value]) => (channel === INTERRUPT ? (value as Interrupt[]) : []));
  const interrupts = asked.length > 0 ? asked : stored.interrupts;
  const answers = (writes.findLast(([channel]) => channel === RESUME)?.[1] ?? []) as unknown[];
  const before = stored.questions;
  const hasMoved = idsOf(interrupts) !== before.join() || (stored.answers > 0 && answers.length > stored.answers);
  if (before.length === 0 || !hasMoved) return undefined;
  const succession: Succession = { task, token, before, interrupts, answers };
  return [[[SUCCESSION, succession]], digestOf(task, String(token), idsOf(interrupts))];
}

/** A checkpoint with each task's latest question in place of any that has given way. */
export function withLatestQuestions(tuple: Tuple): Tuple {
  const all = tuple.pendingWrites ?? [];
  const filed = all.flatMap(([, channel, value]) => (channel === SUCCESSION ? (value as Succession) : []));
  if (filed.length === 0) return tuple;
  let pendingWrites = all.filter(([, channel]) => channel !== SUCCESSION);
  for (const [id, stored] of tasksOf(tuple)) {
    const own = filed
      .filter(({ task }) => task === id)
      .sort((a, b) => b.token - a.token || b.answers.length - a.answers.length);
    const known = own.flatMap(({ before, interrupts }) => [before.join(), idsOf(interrupts)]);
    if (stored.isOver || !known.includes(stored.questions.join())) continue;
    const [{ interrupts, answers }] = own;
    const latest: StoredWrite[] = [[id, INTERRUPT, interrupts]];
    if (answers.length > stored.answers) latest.push([id, RESUME, answers]);
    const isReplaced = ([task, channel]: StoredWrite): boolean =>
      task === id && latest.some((write) => write[1] === channel);
    pendingWrites = [...pendingWrites.filter((write) => !isReplaced(write)), ...latest];
  }
  return { ...tuple, pendingWrites };
}
