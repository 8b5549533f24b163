import { useEffect, useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { messageOf } from "../../base/errors.ts";
import type { Session } from "../../tools/session/session.ts";
import type { Picture } from "../../tools/session/subject.ts";
import type { Bench } from "./bench.ts";
import { Header } from "./parts/header.tsx";
import { hashOf, type Place, placeAt } from "./place.ts";
import { follow, type LabelledRun } from "./route.ts";
import { tolerantly } from "./stored.ts";
import { Explore } from "./views/explore.tsx";
import { Learn } from "./views/learn.tsx";
import { Matrix } from "./views/matrix.tsx";

/** Milliseconds between the steps of a run that is playing. */
const PACE = 900;

interface Shown {
  readonly place: Place;
  readonly problem?: string;
  readonly isPlaying?: boolean;
}

export function App({ session: first, picture }: { session: Session; picture?: Picture }) {
  const [shown, show] = useState<Shown>(() => placeAt(location.hash, { view: "explore", session: first }));
  const { place, problem, isPlaying = false } = shown;
  const attempt = place.view === "learn" ? place.attempt : undefined;
  const session = attempt?.session ?? place.session;
  const [failure, recover] = useErrorBoundary();

  const within = (next: Session): Place =>
    attempt ? { ...place, attempt: { ...attempt, session: next } } : { ...place, session: next };
  const tryTo = (next: () => Shown): boolean => {
    try {
      show(next());
      return true;
    } catch (error) {
      show({ place, problem: messageOf(error) });
      return false;
    }
  };
  const go = (next: Place, plays = false): void => {
    if (hashOf(next) !== location.hash) tolerantly(() => history.pushState(null, "", hashOf(next)));
    show({ place: next, isPlaying: plays });
    recover();
    scrollTo(0, 0);
  };
  const bench: Bench = {
    session,
    lesson: attempt?.lesson.id,
    isPlaying,
    change: (change) => tryTo(() => ({ place: within(judged(change(session))) })),
    play: (route) => tryTo(() => ({ place: within(route ? cued(session, route) : session), isPlaying: true })),
  };
  const playCell = (faults: readonly string[], route: LabelledRun): void =>
    go({ view: "explore", session: cued(session.restart().reconfigure({ faults }), route) }, true);

  // Keeps the address in step with the place, and the other way round.
  useLayoutEffect(() => {
    // Safari throws if this is called too often, as it may be while scrubbing.
    tolerantly(() => history.replaceState(null, "", hashOf(place)));
    const arrive = (): void => {
      show(placeAt(location.hash, place));
      recover();
    };
    addEventListener("hashchange", arrive);
    return () => removeEventListener("hashchange", arrive);
  }, [place]);
  useEffect(() => {
    if (!isPlaying) return undefined;
    const left = session.timeline.length - session.position;
    const advance = (): void => show({ place: left > 0 ? within(session.redo()) : place, isPlaying: left > 1 });
    const timer = setTimeout(advance, PACE);
    return () => clearTimeout(timer);
  }, [shown]);

  return (
    <>
      <Header place={place} go={go} />
      {problem && <Notice text={problem} action="Dismiss" act={() => show({ place })} />}
      {failure ? (
        <Notice text={messageOf(failure)} action="Start again" act={() => go({ view: "explore", session: first })} />
      ) : (
        <main>
          {place.view === "explore" && <Explore bench={bench} picture={picture} />}
          {place.view === "matrix" && <Matrix session={session} play={playCell} />}
          {place.view === "learn" && <Learn place={place} bench={bench} go={go} />}
        </main>
      )}
    </>
  );
}

function Notice({ text, action, act }: { text: string; action: string; act: () => void }) {
  return (
    <div class="notice row">
      <p role="alert">{text}</p>
      <button type="button" onClick={act}>
        {action}
      </button>
    </div>
  );
}

/** Evaluates the properties now, so that one which throws costs the user a step and not the page. */
function judged(session: Session): Session {
  void session.properties;
  return session;
}

/** The session at the start of a route, with just that route as its timeline. */
function cued(session: Session, route: LabelledRun): Session {
  const kept = follow(session, route);
  return (kept.timeline.length === kept.position ? kept : follow(session.restart(), route)).goTo(0);
}
