import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { lessons } from "../../src/tools/session/lessons/index.ts";
import { Session } from "../../src/tools/session/session.ts";
import { rmc } from "../support/cli.ts";
import { root } from "../support/files.ts";

const answerTo = (lesson) => Session.start(lesson.family, lesson.broken).hint(lesson.properties).steps;

test("the whole course can be taken from a pipe", async () => {
  const rightFix = ({ fixes, repaired }) => Object.keys(fixes).indexOf(repaired.params.handler) + 1;
  const input = lessons
    .flatMap((lesson) => [...answerTo(lesson), ...(lesson.fixes ? [rightFix(lesson)] : ["hint", "next"])])
    .join("\n");
  const { code, stdout, stderr } = await rmc(["learn"], { input });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout.match(/Solved\. .* no run is shorter/g)).toHaveLength(lessons.length);
  expect(stdout.match(/the bug is gone/g)).toHaveLength(lessons.filter(({ fixes }) => !fixes).length);
  expect(stdout.match(/None\s+breaks/g)).toHaveLength(lessons.length);
  expect(stdout).toContain("That was the last lesson");
});

test("a longer answer counts, and is compared with the shortest", async () => {
  const { stdout } = await rmc(["learn", "EO"], { input: "run\ninterrupt\nresume\ncrash\nrun\nquit\n" });
  expect(stdout).toContain("You did it in 5 steps. The checker can do it in 3.");
});

test("an unknown lesson names the nearest", async () => {
  expect(await rmc(["learn", "liv"])).toMatchObject({ code: 2, stderr: expect.stringContaining('"live"') });
});

test("a wrong fix is shown to fail, and the learner picks again", async () => {
  const { stdout } = await rmc(["learn", "lost-reply"], { input: "1\n3\n1\n3\n2\nquit\n" });
  expect(stdout).toMatch(/Solved.*isPaid.*That does not fix it.*charge-.*None breaks charged once.*Lesson 12/s);
});

test("the lessons' recordings are those of their code", () => {
  const args = ["--import", "./scripts/typescript.mjs", "scripts/lessons.mjs", "check"];
  expect(() => execFileSync(process.execPath, args, { cwd: root })).not.toThrow();
});
