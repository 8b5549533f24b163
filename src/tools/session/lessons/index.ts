import { unknownChoice } from "../../../base/errors.ts";
import { codeLessons } from "./code.ts";
import { contractLessons } from "./contract.ts";
import type { Lesson } from "./lesson.ts";
import { workflowLessons } from "./workflow.ts";

/** Every lesson, in the order to take them. */
export const lessons: readonly Lesson[] = [...contractLessons, ...workflowLessons, ...codeLessons];

/** The lesson with this id, in any letter case, or with this number. */
export function lessonNamed(name: string): Lesson {
  const ids = lessons.map(({ id }) => id);
  const lesson = lessons.find(({ id }, index) => id === name.toLowerCase() || String(index + 1) === name);
  if (!lesson) throw unknownChoice("lesson", name, ids);
  return lesson;
}
