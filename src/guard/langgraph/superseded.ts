// A task has one row for its question and one for its answers, and each write replaces the last. So one that a former
// owner sent long ago can put back a question that was answered since, and the answer to the present one is then turned
// away. Whenever a task's question gives way to another, that is also filed in a row which nothing replaces.
import { digestOf } from "../options.ts";
import type { Interrupt } from "./internals.ts";
import { tasksOf } from "./questions.ts";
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

/** What to file, and under which id, if these writes of a task replace the questions `before`. */
export function successionOf(
  task: string,
  token: number,
  before: readonly string[],
  writes: readonly Write[],
): [Write[], string] | undefined {
  const interrupts = writes.flatMap(([channel, value]) => (channel === INTERRUPT ? (value as Interrupt[]) : []));
  if (before.length === 0 || interrupts.length === 0 || idsOf(interrupts) === before.join()) return undefined;
  const answers = (writes.findLast(([channel]) => channel === RESUME)?.[1] ?? []) as unknown[];
  const succession: Succession = { task, token, before, interrupts, answers };
  return [[[SUCCESSION, succession]], digestOf(SUCCESSION, task, String(token))];
}

/** A checkpoint with each task's latest question in place of any that has given way. */
export function withLatestQuestions(tuple: Tuple): Tuple {
  const all = tuple.pendingWrites ?? [];
  const filed = all.flatMap(([, channel, value]) => (channel === SUCCESSION ? (value as Succession) : []));
  if (filed.length === 0) return tuple;
  let pendingWrites = all.filter(([, channel]) => channel !== SUCCESSION);
  for (const [id, stored] of tasksOf(tuple)) {
    const own = filed.filter(({ task }) => task === id).sort((a, b) => b.token - a.token);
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
