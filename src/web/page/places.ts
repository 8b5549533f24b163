// Going from one place to another without losing a run.
import type { Session } from "../../tools/session/session.ts";
import { hashOf, type Place, placeAt } from "./place.ts";
import { follow, type LabelledRun } from "./route.ts";
import { asShelved, recall, remember, shelve, withShelved } from "./shelf.ts";

const EXPLORER = "explore";

type Arrival = ReturnType<typeof placeAt>;

/** The session that a place shows. */
export function sessionAt({ view, session, attempt }: Place): Session {
  return view === "learn" && attempt ? attempt.session : session;
}

function ownerOf({ view, attempt }: Place): string {
  return view === "learn" && attempt ? `learn/${attempt.lesson.id}` : EXPLORER;
}

function withSession(place: Place, session: Session): Place {
  const { view, attempt } = place;
  return view === "learn" && attempt ? { ...place, attempt: { ...attempt, session } } : { ...place, session };
}

/** The place after its session has changed. With `isExact`, its timeline is meant as it is, and is not a remnant. */
export function within(place: Place, session: Session, isExact = false): Place {
  if (session.setup === sessionAt(place).setup) return withSession(place, session);
  return withSession(place, (isExact ? withShelved : asShelved)(ownerOf(place), session));
}

export function withRuns(place: Place): Place {
  return withSession(place, withShelved(ownerOf(place), sessionAt(place)));
}

export function keep(place: Place): void {
  shelve(ownerOf(place), sessionAt(place));
  remember(`${EXPLORER} of ${place.session.setup.family.name}`, hashOf({ ...place, view: "explore" }));
}

export function placeFor(hash: string, from: Place): Arrival {
  const { place, problem } = placeAt(hash, from);
  return { place: withRuns(place), problem };
}

/** A lesson's address says nothing of the explorer, which is then as this tab left it. */
export function firstPlace(hash: string, session: Session): Arrival {
  const start: Place = { view: "explore", session };
  const left = /^#\/?learn/.test(hash) ? recall<string>(`${EXPLORER} of ${session.setup.family.name}`) : undefined;
  return placeFor(hash, left ? placeAt(left, start).place : start);
}

/** The session at the start of a route, with just that route as its timeline. */
export function cued(session: Session, route: LabelledRun): Session {
  return follow(session, route).endHere().goTo(0);
}
