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
  /** The actions by which the repaired model differs, which a worker takes where its old step can no longer come. */
  readonly bridges?: readonly string[];
  /** For a lesson on code: what each other version of the handler changes. The learner picks among them. */
  readonly fixes?: Readonly<Record<string, string>>;
  /** What differs in the repaired configuration. */
  readonly repair: string;
  /** What to remember. */
  readonly moral: string;
}

/** The property that the run has broken, if it solves the lesson. */
export function solution(lesson: Lesson, session: Session): PropertyStatus | undefined {
  return session.properties.find(({ id, status }) => status === "violated" && lesson.properties.includes(id));
}

/** After how many steps a solved run was first a solution. */
export function solvedAt(lesson: Lesson, session: Session): number {
  let position = session.position;
  while (position > 0 && solution(lesson, session.goTo(position - 1))) position--;
  return position;
}

/** The same steps, in the repaired model, with whatever steps the repair adds between them. */
export function repair(lesson: Lesson, session: Session): Session {
  const { bridges } = lesson;
  let repaired = Session.start(lesson.family, lesson.repaired);
  if (bridges === undefined) return session.reconfigure({ params: repaired.params, faults: repaired.faults });
  for (const { label, args } of session.timeline.slice(0, session.position)) {
    const isEnabled = (): boolean => repaired.moves.some((move) => move.label === label);
    const bridge = repaired.moves.find((move) => bridges.includes(move.action) && move.args.worker === args.worker);
    if (bridge && !isEnabled()) repaired = repaired.take(bridge.label);
    if (isEnabled()) repaired = repaired.take(label);
  }
  return repaired;
}

/** The start of a lesson on code, with one of its fixes made. */
export function withFix(lesson: Lesson, handler: string): Session {
  return Session.start(lesson.family, { params: { handler } });
}

/** What the checker says of a fix that is none. */
export function stillBroken(explanation: string | undefined, steps: number): string {
  return `That does not fix it: in ${counted(steps, "step")}, ${explanation}.`;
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
