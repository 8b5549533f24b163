// Which answers a task has, and whether each is still for the question that was shown.
import { mayAnswer } from "../core/replay.ts";
import type { Refusal } from "../core/run.ts";
import type { Journal, QuestionNote } from "../journal.ts";
import { contentOf } from "./content.ts";
import type { SameQuestion } from "./guarded.ts";
import type { Loop, PregelTask } from "./internals.ts";
import { tasksOf } from "./questions.ts";
import type { ThreadCall } from "./session.ts";
import { SCRATCHPAD, type Scratchpad } from "./types.ts";

export interface Answers {
  readonly answers: readonly unknown[];
  readonly shown: (string | undefined)[];
  /** The index of the one that this call brings, if it brings one. */
  readonly fresh: number | null;
}

/** `isForkPoint`: the task is the one whose question a fork may have come to answer. */
export function answersFor(
  session: ThreadCall,
  journal: Journal,
  loop: Loop,
  task: PregelTask,
  isForkPoint: boolean,
): Answers {
  const { resume, nullResume } = task.config.configurable[SCRATCHPAD] as Scratchpad;
  if (isForkPoint && resume.length === 0 && nullResume !== undefined)
    return { answers: [nullResume], shown: [loop.checkpointMetadata.rmc_question], fresh: 0 };
  if (resume.length === 0) return { answers: [], shown: [], fresh: null };

  const pendingWrites = loop.checkpointPendingWrites.filter(([id]) => id === task.id);
  const stored = tasksOf({ pendingWrites }).get(task.id);
  const answers = resume.slice(0, stored?.answers ?? 0);
  const shown = answers.map((_, index) => journal.find<QuestionNote>(task.id, "question", String(index))?.shown);
  // LangGraph also offers the answer to a task's first question to whichever it asks next.
  const open = stored?.interrupts.find(({ id }) => id !== undefined && id in session.answers);
  if (resume.length === answers.length || !open) return { answers, shown, fresh: null };
  session.handed.add(open.id as string);
  return { answers: resume, shown: [...shown, contentOf(open.value)], fresh: answers.length };
}

/** Keeps the questions that were shown, since the task's next one will take their place in the checkpointer. */
export function noteQuestion(journal: Journal, task: string, { shown, fresh }: Answers): void {
  const text = fresh === null ? undefined : shown[fresh];
  if (text !== undefined) journal.changed(journal.add({ kind: "question", task, label: String(fresh), shown: text }));
}

/** Both are from `contentOf`. A question that was answered before the guard kept them cannot be compared. */
export function compare(shown: string | undefined, now: string, isSame: SameQuestion | undefined): Refusal | null {
  const refusal = shown === undefined ? null : mayAnswer(shown, now);
  return refusal && isSame?.(JSON.parse(shown as string), JSON.parse(now)) === true ? null : refusal;
}
