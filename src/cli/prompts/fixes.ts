// The second half of a lesson on code: the learner picks a fix, and the checker judges it.
import { renderColumns } from "../../formats/text/layout.ts";
import { checkLesson, type Lesson, proof, stillBroken } from "../../tools/session/lessons/lesson.ts";
import type { Dialogue } from "./dialogue.ts";
import { paragraph } from "./screen.ts";

/** One version of a lesson's handler, if it has one. */
export function codeOf({ picture }: Lesson, handler: string): string[] {
  if (picture?.kind !== "code") return [];
  return [
    Object.values(picture.recording.handlers[handler].source)
      .map((line) => `  ${line}`)
      .join("\n"),
  ];
}

/** Asks until a fix holds. Gives whether the learner wants to go on. */
export async function pickFix(dialogue: Dialogue, lesson: Lesson): Promise<boolean> {
  const { style } = dialogue;
  const fixes = Object.entries(lesson.fixes ?? {});
  const choices = fixes.map(([, label], index) => ({ label, line: String(index + 1) }));
  const question = "Which change fixes it?";
  for (;;) {
    if (!dialogue.hasMenus)
      dialogue.say(`${question}\n${renderColumns(choices.map(({ label, line }) => [line, label]))}`);
    const line = await dialogue.choose(question, [...choices, { label: "· skip", line: "skip" }]);
    if (line === undefined || /^:?(quit|skip|next)$/i.test(line)) return line !== undefined && !/quit/i.test(line);
    const [handler] = fixes[Number(line) - 1] ?? [];
    if (handler === undefined) {
      dialogue.complain(`Give a number from 1 to ${fixes.length}, "skip" or "quit".`);
      continue;
    }
    const report = checkLesson(lesson, { params: { handler } });
    const { explanation, trace } = report.properties.find(({ verdict }) => verdict === "violated") ?? {};
    const story = renderColumns(
      trace?.steps.map(({ action, text = "" }, index) => [String(index + 1), style.cyan(action), text]) ?? [],
    );
    const verdict = trace
      ? `${style.red(`✗ ${stillBroken(explanation, trace.steps.length)}`)}\n${story}`
      : style.green(paragraph(`✓ ${lesson.repair} ${proof(lesson, report)}`, dialogue));
    dialogue.say(`${[...codeOf(lesson, handler), verdict].join("\n\n")}\n`);
    if (!trace) return true;
  }
}
