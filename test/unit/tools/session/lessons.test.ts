import { expect, test } from "vitest";
import { lessons } from "../../../../src/tools/session/lessons/index.ts";
import { checkLesson, repair, solution } from "../../../../src/tools/session/lessons/lesson.ts";
import { Session } from "../../../../src/tools/session/session.ts";

const answerTo = (lesson) => Session.start(lesson.family, lesson.broken).hint(lesson.properties).steps;

test.each(lessons)("$id can be solved with its fault on, and cannot with it off", (lesson) => {
  let session = Session.start(lesson.family, lesson.broken);
  for (const step of answerTo(lesson)) {
    expect(solution(lesson, session)).toBeUndefined();
    session = session.take(step);
  }
  expect(lesson.properties).toContain(solution(lesson, session)?.id);
  expect(solution(lesson, repair(lesson, session))).toBeUndefined();
  expect(checkLesson(lesson, lesson.repaired)).toMatchObject({ verdict: "holds", complete: true });
});
