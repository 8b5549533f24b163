import { expect, test } from "vitest";
import { lessons } from "../../../../src/tools/session/lessons/index.ts";
import { checkLesson, repair, solution, solvedAt } from "../../../../src/tools/session/lessons/lesson.ts";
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

test.each(lessons.filter(({ fixes }) => fixes))("of the fixes in $id, exactly one holds", (lesson) => {
  const holding = Object.keys(lesson.fixes).filter(
    (handler) => checkLesson(lesson, { params: { handler } }).verdict === "holds",
  );
  expect(holding).toEqual([lesson.repaired.params.handler]);
});

test.each([
  ["window", "read intend fire crash recover read hold"],
  ["race", "read park answer read claim fire redeliver rest"],
])("the repair of %s is seen at work", (id, actions) => {
  const lesson = lessons.find((one) => one.id === id);
  const solved = answerTo(lesson).reduce((now, step) => now.take(step), Session.start(lesson.family, lesson.broken));
  expect(repair(lesson, solved).timeline.map(({ action }) => action)).toEqual(actions.split(" "));
  expect(solvedAt(lesson, solved.take(solved.moves[0].label))).toBe(solved.position);
});
