import { lessonNamed } from "../../tools/session/lessons/index.ts";
import type { DefineCommand } from "../command.ts";
import { renderLessons, runCourse } from "../prompts/course.ts";
import { withDialogue } from "../prompts/dialogue.ts";
import { print } from "../terminal.ts";

export const define: DefineCommand = (command) => {
  command
    .description("Learn each property by breaking it. Use the arrow keys, or pipe in one action or command a line.")
    .argument("[lesson]", "the name or number of the lesson to start from")
    .option("--list", "list the lessons")
    .action(async (name: string | undefined, flags: { readonly list?: boolean }) => {
      if (flags.list) return print(renderLessons());
      const lesson = name === undefined ? undefined : lessonNamed(name);
      await withDialogue((dialogue) => runCourse(dialogue, lesson));
    });
};
