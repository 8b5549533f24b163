// The lessons, in a terminal.
import { renderColumns } from "../../formats/text/layout.ts";
import { renderTrace } from "../../formats/text/trace.ts";
import { lessons } from "../../tools/session/lessons/index.ts";
import {
  checkLesson,
  type Lesson,
  lessonHint,
  praise,
  proof,
  repair,
  solution,
} from "../../tools/session/lessons/lesson.ts";
import { Session } from "../../tools/session/session.ts";
import { hintOutcome, historyCommands } from "./commands.ts";
import { converse, type PromptCommand } from "./converse.ts";
import type { Dialogue } from "./dialogue.ts";
import { codeOf, pickFix } from "./fixes.ts";
import { paragraph } from "./screen.ts";

export function renderLessons(): string {
  return renderColumns(lessons.map(({ id, title, topic }, index) => [String(index + 1), id, title, topic]));
}

/** Teaches from one lesson on, until the last or until the learner leaves. Without one, a terminal offers a menu. */
export async function runCourse(dialogue: Dialogue, chosen: Lesson | undefined): Promise<void> {
  const first = chosen ?? (dialogue.hasMenus ? await pick(dialogue) : lessons[0]);
  if (first === undefined) return;
  for (const lesson of lessons.slice(lessons.indexOf(first))) {
    if (await teach(dialogue, lesson)) continue;
    dialogue.say(dialogue.style.dim(`Come back to this lesson with: rmc learn ${lesson.id}`));
    return;
  }
  dialogue.say('That was the last lesson. To check a workflow of your own, start with "rmc init".');
}

async function pick(dialogue: Dialogue): Promise<Lesson | undefined> {
  const choices = lessons.map(({ id, title, topic }, index) => ({
    label: `${index + 1}. ${title}`,
    about: topic,
    line: id,
  }));
  const id = await dialogue.choose("Where shall we start?", choices);
  return lessons.find((lesson) => lesson.id === id);
}

/** Gives whether the learner wants to go on. */
async function teach(dialogue: Dialogue, lesson: Lesson): Promise<boolean> {
  const { style } = dialogue;
  const prose = (text: string): string => paragraph(text, dialogue);
  const heading = `Lesson ${lessons.indexOf(lesson) + 1} of ${lessons.length}: ${lesson.title} (${lesson.topic})`;
  const challenge = style.yellow(prose(`Your challenge: ${lesson.challenge}`));
  dialogue.say(
    `${[style.bold(heading), ...lesson.story.map(prose), ...codeOf(lesson, "broken"), challenge].join("\n\n")}\n`,
  );

  const isDone = (session: Session): boolean => solution(lesson, session) !== undefined;
  const skip: PromptCommand = { name: "skip", about: "go to the next lesson", run: () => ({ ends: true }) };
  const start = Session.start(lesson.family, lesson.broken);
  const commands = [hintFor(lesson, false), ...historyCommands, skip];
  const attempt = await converse(dialogue, start, commands, { isDone, detail: lesson.fixes ? "none" : "changes" });
  if (attempt.by !== "done") return attempt.by === skip.name;

  const lengths = checkLesson(lesson, lesson.broken).properties.flatMap(({ trace }) => trace?.steps.length ?? []);
  dialogue.say(
    `${style.green(`\n✓ Solved. ${praise(attempt.session.position, lengths)}`)}\n\n${prose(lesson.moral)}\n`,
  );
  if (lesson.fixes) return pickFix(dialogue, lesson);
  const repaired = repair(lesson, attempt.session);
  const summary = [
    `${style.bold("Now the fault is off.")}\n${prose(`${lesson.repair} Here are your steps again, as far as they go:`)}`,
    renderTrace(repaired.trace, style, dialogue.columns),
    prose(`${proof(lesson, checkLesson(lesson, lesson.repaired))} Try for yourself, or go on with "next".`),
  ];
  dialogue.say(`${summary.join("\n\n")}\n`);
  const next: PromptCommand = { ...skip, name: "next" };
  const afterwards = [next, hintFor(lesson, true), ...historyCommands];
  const retry = await converse(dialogue, repaired, afterwards, { detail: "changes" });
  return retry.by === next.name;
}

function hintFor(lesson: Lesson, isRepaired: boolean): PromptCommand {
  return {
    name: "hint",
    about: "ask the checker for the next step",
    run(session) {
      const hint = session.hint(lesson.properties);
      return hintOutcome(hint, lessonHint(hint, isRepaired));
    },
  };
}
