// Reads the questions and answers out of a checkpoint's pending writes.
import type { Position } from "../core/admit.ts";
import type { Answer } from "../core/run.ts";
import { ERROR, endsTask, INTERRUPT, isTask, NULL_TASK, RESUME, type Tuple } from "./types.ts";

export interface Task {
  /** The ids of the interrupts that it last stopped at. LangGraph leaves them in place once they are answered. */
  questions: string[];
  /** How many answers it has taken. */
  answers: number;
  isOver: boolean;
}

export function tasksOf(tuple: Tuple | undefined): Map<string, Task> {
  const tasks = new Map<string, Task>();
  for (const [id, channel, value] of tuple?.pendingWrites ?? []) {
    if (!isTask(id) || channel === ERROR) continue;
    const task = tasks.get(id) ?? { questions: [], answers: 0, isOver: false };
    tasks.set(id, task);
    if (channel === INTERRUPT) task.questions.push(...[value as { id?: string }].flat().flatMap(({ id }) => id ?? []));
    if (channel === RESUME) task.answers += [value].flat().length;
    task.isOver ||= endsTask(channel);
  }
  return tasks;
}

export function positionOf(tuple: Tuple | undefined): Position {
  const writes = tuple?.pendingWrites ?? [];
  const has = (task: string, channel: string): boolean => writes.some(([id, to]) => id === task && to === channel);
  const open = [...tasksOf(tuple)].flatMap(([id, { isOver, answers, questions }]) => {
    // A task with no output leaves no sign of its end, but the answer that it took is filed under its question.
    const isSpent = (question: string): boolean => answers > 0 && has(question, RESUME) && !has(id, ERROR);
    return isOver ? [] : questions.filter((question) => !isSpent(question));
  });
  return { head: tuple?.checkpoint.id ?? null, waiting: [...new Set(open)] };
}

/** Whether the task that took `answer` has it stored. LangGraph would give it to that task's next question too. */
export function isTaken({ taker }: Answer, tasks: Map<string, Task>): boolean {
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
