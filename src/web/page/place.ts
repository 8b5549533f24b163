// Where the user is in the explorer, and how that is written in the address:
//
//   #/explore?set=tasks=4&fault=replay-on-crash&step=run&step=crash&at=1
//   #/matrix?set=tasks=4
//   #/learn/eo?repaired&step=run
//   #/learn/lost-reply?repaired&fix=withPause
import { messageOf, RmcError, unknownChoice } from "../../base/errors.ts";
import type { FamilyInfo, ParamValue } from "../../model/family.ts";
import { lessonNamed } from "../../tools/session/lessons/index.ts";
import { type Lesson, withFix } from "../../tools/session/lessons/lesson.ts";
import { Session } from "../../tools/session/session.ts";

const VIEWS = ["explore", "matrix", "learn"] as const;
export type View = (typeof VIEWS)[number];

/** A lesson under way. */
export interface LessonAttempt {
  readonly lesson: Lesson;
  readonly isRepaired: boolean;
  readonly session: Session;
}

export interface Place {
  readonly view: View;
  /** The explorer's session, which is kept while another view shows. */
  readonly session: Session;
  /** The property whose counterexample was played last. */
  readonly focus?: string;
  /** Without one, the view "learn" lists the lessons. */
  readonly attempt?: LessonAttempt;
}

/** Raised when the meaning of a link changes. A link with no `v` is of version 1. */
const VERSION = "1";
const KEYS = ["v", "set", "fault", "start", "step", "at", "property", "repaired", "fix"];
const MOST_STEPS = 1000;

export function attemptAt(lesson: Lesson, isRepaired = false): LessonAttempt {
  return { lesson, isRepaired, session: Session.start(lesson.family, isRepaired ? lesson.repaired : lesson.broken) };
}

export function hashOf({ view, session, focus, attempt }: Place): string {
  const property = focus === undefined ? [] : [`property=${encoded(focus)}`];
  if (view !== "learn") return joined(view, [...settingsOf(session), ...runOf(session), ...property]);
  if (attempt === undefined) return "#/learn";
  const { lesson, isRepaired } = attempt;
  const fix = lesson.fixes ? [`fix=${attempt.session.params.handler}`] : [];
  return joined(`learn/${lesson.id}`, [...(isRepaired ? ["repaired", ...fix] : []), ...runOf(attempt.session)]);
}

/** Reads an address, from the place `from`. Of a damaged one it keeps what comes before the damage, and says why. */
export function placeAt(hash: string, from: Place): { place: Place; problem?: string } {
  let place = from;
  if (hash.replace(/^#\/?/, "") === "") return { place };
  try {
    for (const reached of readings(hash, from)) place = reached;
    return { place };
  } catch (error) {
    const cause = messageOf(error).slice(0, 400);
    return { place, problem: `This link is damaged, so only part of it was restored. ${cause}` };
  }
}

/** Ever more complete readings of an address. */
function* readings(hash: string, from: Place): Generator<Place> {
  const [, name, lessonId, search] = /^#\/?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(hash) as RegExpExecArray;
  const query = new URLSearchParams(search);
  if ((query.get("v") ?? VERSION) !== VERSION) throw new RmcError("bad-link", "It is from another version of rmc.");
  const view = VIEWS.find((known) => known === name);
  if (view === undefined) throw unknownChoice("page", name, VIEWS);
  const kept = { session: from.session, focus: from.focus };
  yield { view, ...kept };
  if (view !== "learn") {
    const { family } = from.session.setup;
    const params = Object.fromEntries(query.getAll("set").map((setting) => parameterIn(setting, family)));
    const start = Session.start(family, { params, faults: query.getAll("fault") });
    for (const session of sessionsAlong(start, query))
      yield { view, session, focus: query.get("property") ?? undefined };
  } else if (lessonId !== "") {
    const attempt = attemptAt(lessonNamed(lessonId), query.has("repaired"));
    const fix = attempt.isRepaired && query.get("fix");
    for (const session of sessionsAlong(fix ? withFix(attempt.lesson, fix) : attempt.session, query)) {
      yield { view, ...kept, attempt: { ...attempt, session } };
    }
  }
  for (const key of query.keys()) if (!KEYS.includes(key)) throw unknownChoice("setting", key, KEYS);
}

function* sessionsAlong(start: Session, query: URLSearchParams): Generator<Session> {
  yield start;
  let session = start.restart(Number(query.get("start") ?? 0));
  yield session;
  for (const [index, label] of query.getAll("step").entries()) {
    if (index === MOST_STEPS) throw new RmcError("bad-link", `A link holds at most ${MOST_STEPS} steps.`);
    session = session.take(label);
    yield session;
  }
  if (query.has("at")) yield session.goTo(Number(query.get("at")));
}

function parameterIn(setting: string, { params = {} }: FamilyInfo): [string, ParamValue] {
  const [name, ...rest] = setting.split("=");
  const text = rest.join("=");
  if (typeof params[name] === "number" && text !== "") return [name, Number(text)];
  const isBoolean = typeof params[name] === "boolean" && (text === "true" || text === "false");
  return [name, isBoolean ? text === "true" : text];
}

function settingsOf({ params, faults, setup }: Session): string[] {
  const changed = Object.entries(params).filter(([name, value]) => value !== setup.family.params?.[name]);
  return [
    ...changed.map(([name, value]) => `set=${encoded(name)}=${encoded(String(value))}`),
    ...faults.map((fault) => `fault=${encoded(fault)}`),
  ];
}

function runOf({ setup, timeline, position }: Session): string[] {
  return [
    ...(setup.start === 0 ? [] : [`start=${setup.start}`]),
    ...timeline.map(({ label }) => `step=${encoded(label)}`),
    ...(position === timeline.length ? [] : [`at=${position}`]),
  ];
}

/** Brackets are escaped too, because chat programs drop one from the end of a link. */
function encoded(text: string): string {
  return new URLSearchParams({ text }).toString().slice("text=".length);
}

function joined(path: string, parts: readonly string[]): string {
  return parts.length === 0 ? `#/${path}` : `#/${path}?${parts.join("&")}`;
}
