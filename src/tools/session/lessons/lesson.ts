// A lesson is a story and two configurations. It holds no answer: the checker judges what the learner does.

import { counted } from "../../../base/text.ts";
import type { Configuration } from "../../../model/configure.ts";
import type { Report } from "../../../results/reports.ts";
import { checkHere } from "../../../search/check-here.ts";
import type { Hint } from "../hint.ts";
import { Session } from "../session.ts";
import type { PropertyStatus } from "../status.ts";
import type { PicturedModel } from "../subject.ts";
import { hintSentence } from "../words.ts";

export interface Lesson extends PicturedModel {
  /** Its name on the command line and in a link. */
  readonly id: string;
  readonly title: string;
  /** What it teaches, in a few words. */
  readonly topic: string;
  readonly story: readonly string[];
  readonly challenge: string;
  /** Breaking any one of these solves it. */
  readonly properties: readonly string[];
  readonly broken: Configuration;
  readonly repaired: Configuration;
  /** What differs in the repaired configuration. */
  readonly repair: string;
  /** What to remember. */
  readonly moral: string;
}

/** The property that the run has broken, if it solves the lesson. */
export function solution(lesson: Lesson, session: Session): PropertyStatus | undefined {
  return session.properties.find(({ id, status }) => status === "violated" && lesson.properties.includes(id));
}

/** The same steps, in the repaired model. */
export function repair(lesson: Lesson, session: Session): Session {
  const { params, faults } = Session.start(lesson.family, lesson.repaired);
  return session.reconfigure({ params, faults });
}

/** The checker's report on the lesson's properties, over every run. */
export function checkLesson(lesson: Lesson, configuration: Configuration): Report {
  return checkHere(lesson.family, { ...configuration, properties: lesson.properties });
}

/** Compares a solution with the shortest, given the length of each property's counterexample. */
export function praise(steps: number, counterexamples: readonly number[]): string {
  const shortest = Math.min(...counterexamples);
  const took = `You did it in ${counted(steps, "step")}`;
  return steps <= shortest ? `${took}, and no run is shorter.` : `${took}. The checker can do it in ${shortest}.`;
}

/** What the checker says of the repaired model. */
export function proof(lesson: Lesson, { verdict, states }: Pick<Report, "verdict" | "states">): string {
  const names = lesson.properties.join(" or ");
  if (verdict !== "holds") return `The checker could not confirm the repair: its verdict on ${names} is ${verdict}.`;
  return `The checker tried every run, through all ${counted(states, "state")}. None breaks ${names}.`;
}

export function lessonHint(hint: Hint, isRepaired: boolean): string {
  if (hint.verdict !== "holds") return hintSentence(hint);
  return isRepaired ? "No step can help you now: the bug is gone." : "It cannot happen from here. Undo a step or two.";
}
