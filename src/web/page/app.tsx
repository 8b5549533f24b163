import { useEffect, useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { messageOf } from "../../base/errors.ts";
import type { Session } from "../../tools/session/session.ts";
import type { SiteModel } from "../site-model.ts";
import type { Bench } from "./bench.ts";
import { Header } from "./parts/header.tsx";
import { PACE } from "./parts/scrubber.tsx";
import { hashOf, type Place } from "./place.ts";
import { cued, firstPlace, keep, placeFor, sessionAt, within, withRuns } from "./places.ts";
import type { LabelledRun } from "./route.ts";
import { tolerantly } from "./stored.ts";
import { Explore } from "./views/explore.tsx";
import { Learn } from "./views/learn.tsx";
import { Matrix } from "./views/matrix.tsx";
import { PlaybackView } from "./views/playback.tsx";

interface Shown {
  readonly place: Place;
  readonly problem?: string;
  readonly isPlaying?: boolean;
}

export function App({ session: first, site }: { session: Session; site: SiteModel }) {
  const { name, picture, playback } = site;
  const [shown, show] = useState<Shown>(() => firstPlace(location.hash, first));
  const { place, problem, isPlaying = false } = shown;
  const session = sessionAt(place);
  const [failure, recover] = useErrorBoundary();

  const tryTo = (next: () => Shown, complain = (text: string): void => show({ place, problem: text })): boolean => {
    try {
      show(next());
      return true;
    } catch (error) {
      complain(messageOf(error));
      return false;
    }
  };
  const go = (next: Place, plays = false): void => {
    if (hashOf(next) !== location.hash) tolerantly(() => history.pushState(null, "", hashOf(next)));
    show({ place: withRuns(next), isPlaying: plays });
    recover();
    scrollTo(0, 0);
  };
  const bench: Bench = {
    session,
    lesson: place.view === "learn" ? place.attempt?.lesson.id : undefined,
    focus: place.view === "explore" ? place.focus : undefined,
    isPlaying,
    change: (change, complain) => tryTo(() => ({ place: within(place, judged(change(session))) }), complain),
    play(route, focus = place.focus) {
      const next = route ? within(place, cued(session, route), true) : place;
      tryTo(() => ({ place: { ...next, focus }, isPlaying: true }));
    },
  };
  const playCell = (faults: readonly string[], route: LabelledRun, focus: string): void =>
    go({ view: "explore", session: cued(session.restart().reconfigure({ faults }), route), focus }, true);

  // Keeps the address in step with the place, and the other way round.
  useLayoutEffect(() => {
    keep(place);
    // Safari throws if this is called too often, as it may be while scrubbing.
    tolerantly(() => history.replaceState(null, "", hashOf(place)));
    const arrive = (): void => {
      show(placeFor(location.hash, place));
      recover();
    };
    addEventListener("hashchange", arrive);
    return () => removeEventListener("hashchange", arrive);
  }, [place]);
  useEffect(() => {
    if (!isPlaying) return undefined;
    const left = session.timeline.length - session.position;
    const next = (): Shown => ({ place: left > 0 ? within(place, session.redo()) : place, isPlaying: left > 1 });
    // The user may have acted since the last paint, which is when this timer would be cleared.
    const timer = setTimeout(() => show((now) => (now === shown ? next() : now)), PACE);
    return () => clearTimeout(timer);
  }, [shown]);

  const choose = (focus: string): void => show({ place: { ...place, focus } });
  return (
    <>
      <Header
        name={name}
        hasMatrix={!playback && Object.keys(first.setup.family.faults ?? {}).length > 0}
        place={place}
        go={go}
      />
      {problem && <Notice text={problem} action="Dismiss" act={() => show({ place })} />}
      {failure ? (
        <Notice text={messageOf(failure)} action="Start again" act={() => go({ view: "explore", session: first })} />
      ) : (
        <main>
          {place.view === "learn" ? (
            <Learn place={place} bench={bench} go={go} />
          ) : playback ? (
            <PlaybackView playback={playback} focus={place.focus} choose={choose} />
          ) : place.view === "matrix" ? (
            <Matrix session={session} play={playCell} />
          ) : (
            <Explore bench={bench} picture={picture} />
          )}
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
