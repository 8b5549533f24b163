// Reads the questions and answers out of a checkpoint's pending writes.
import type { Position } from "../core/admit.ts";
import type { Answer } from "../core/run.ts";
import type { Interrupt } from "./internals.ts";
import { ERROR, ERROR_SOURCE, endsTask, INTERRUPT, isTask, NULL_TASK, RESUME, type Tuple } from "./types.ts";

export interface AskingTask {
  /** The interrupts that it last stopped at. LangGraph leaves them in place once they are answered. */
  interrupts: Interrupt[];
  /** Their ids. */
  questions: string[];
  /** How many answers it has taken. */
  answers: number;
  hasFailed: boolean;
  /** It has given its output, or left the step to its error handler. */
  isOver: boolean;
}

type Written = Pick<Tuple, "pendingWrites"> | undefined;

export function tasksOf(tuple: Written): Map<string, AskingTask> {
  const tasks = new Map<string, AskingTask>();
  for (const [id, channel, value] of tuple?.pendingWrites ?? []) {
    if (!isTask(id)) continue;
    const task = tasks.get(id) ?? { interrupts: [], questions: [], answers: 0, hasFailed: false, isOver: false };
    tasks.set(id, task);
    if (channel === INTERRUPT) {
      task.interrupts.push(...[value as Interrupt].flat().filter((interrupt) => interrupt?.id !== undefined));
      task.questions = task.interrupts.map((interrupt) => interrupt.id as string);
    }
    if (channel === RESUME) task.answers += [value].flat().length;
    task.hasFailed ||= channel === ERROR;
    task.isOver ||= endsTask(channel) || channel === ERROR_SOURCE;
  }
  return tasks;
}

/**
 * The questions that have no answer, by task. A task also has those of the tasks and subgraphs that it called. With
 * `keepsFailed`, one counts while the task that took its answer has failed, since that answer may be sent again.
 */
export function openQuestions(tuple: Written, { keepsFailed = false } = {}): Map<string, Interrupt[]> {
  const filed = new Set(tuple?.pendingWrites?.filter(([, channel]) => channel === RESUME).map(([id]) => id));
  const open = [...tasksOf(tuple)].map(([id, { isOver, hasFailed, answers, interrupts }]) => {
    // A task that stopped with no output and no new question has the answer that it took filed under its question.
    const isSpent = (interrupt: Interrupt): boolean =>
      answers > 0 && filed.has(interrupt.id as string) && !(hasFailed && keepsFailed);
    return [id, isOver ? [] : interrupts.filter((interrupt) => !isSpent(interrupt))] as const;
  });
  return new Map(open);
}

export function positionOf(tuple: Tuple | undefined): Position {
  const open = [...openQuestions(tuple, { keepsFailed: true }).values()].flat().map(({ id }) => id as string);
  return { head: tuple?.checkpoint.id ?? null, waiting: [...new Set(open)] };
}

/** Up to two of the questions in a thread's history. */
export async function askedIn(history: AsyncIterable<Tuple>): Promise<string[]> {
  const asked = new Set<string>();
  for await (const tuple of history) {
    for (const [id, { questions, answers, isOver, hasFailed }] of tasksOf(tuple)) {
      for (const question of questions) asked.add(question);
      // Its later question has taken the place of the one that was answered.
      if (answers > 0 && !isOver && !hasFailed) asked.add(id);
    }
    if (asked.size > 1) break;
  }
  return [...asked].slice(0, 2);
}

/** Whether the task that took `answer` has it stored. LangGraph would give it to that task's next question too. */
export function isTaken({ taker }: Answer, tasks: Map<string, AskingTask>): boolean {
  return taker !== undefined && (tasks.get(taker.task)?.answers ?? 0) > taker.index;
}

/**
 * Hides an answer that is stored for no question in particular. LangGraph keeps it after it has been taken, and on
 * recovery gives it to whichever question comes next. The guard hands over each answer itself, from its own record.
 */
export function withoutLooseAnswer(tuple: Tuple): Tuple {
  const pendingWrites = tuple.pendingWrites?.filter(([task, channel]) => task !== NULL_TASK || channel !== RESUME);
  return { ...tuple, pendingWrites };
}
