import { useEffect, useState } from "preact/hooks";
import { counted } from "../../../base/text.ts";
import type { Playback, PlayedProperty } from "../../playback.ts";
import { Icon } from "../icon.tsx";
import { Light } from "../parts/properties.tsx";
import { foreverWords, PACE, Scrubber } from "../parts/scrubber.tsx";
import { Warnings } from "../parts/warnings.tsx";
import { Listing, SceneView } from "../pictures/scene.tsx";

const LIGHTS = { holds: "intact", violated: "violated", inconclusive: "unknown" } as const;
const NEARBY_LINES = 6;

interface PlaybackProps {
  readonly playback: Playback;
  /** The property whose run shows. By default, the first that is violated. */
  readonly focus: string | undefined;
  readonly choose: (id: string) => void;
}

/** A scenario's verdicts, and the run behind each. */
export function PlaybackView({ playback, focus, choose }: PlaybackProps) {
  const { properties, notes, warnings } = playback;
  const traced = properties.filter(({ frames }) => frames);
  const shown =
    traced.find(({ id }) => id === focus) ?? traced.find(({ verdict }) => verdict === "violated") ?? traced.at(0);
  const [plays, setPlays] = useState(0);
  const play = (id: string): void => {
    choose(id);
    setPlays(plays + 1);
    document.querySelector(".stage")?.scrollIntoView({ block: "nearest" });
  };
  return (
    <div class="explore bare wide-work">
      <h1 class="unseen">The runs of this scenario</h1>
      <div class="work">
        {shown ? (
          <Player key={`${plays} ${shown.id}`} property={shown} playback={playback} startsPlaying={plays > 0} />
        ) : (
          <section class="card stage">
            <p class="lead">
              {playback.verdict === "holds"
                ? "Every property holds, so there is no counterexample to play."
                : "The search found no run to play."}
            </p>
          </section>
        )}
      </div>
      <section class="card properties" aria-label="Properties">
        <h2>Properties</h2>
        <ul>
          {properties.map(({ id, verdict, explanation, frames }) => (
            <li key={id} class={LIGHTS[verdict]}>
              <Light status={LIGHTS[verdict]} label={verdict} />
              <span class="property-name">
                <b>{id}</b>
              </span>
              <span class="property-note">
                {explanation && <span class="explanation">{explanation}</span>}
                {frames ? (
                  <button type="button" class="text" onClick={() => play(id)}>
                    <Icon name="play" /> {verdict === "holds" ? "reached" : "can break"} in{" "}
                    {counted(frames.length, "step")}
                  </button>
                ) : (
                  { holds: "holds in every run", violated: "", inconclusive: "inconclusive" }[verdict]
                )}
              </span>
            </li>
          ))}
        </ul>
        <Warnings warnings={warnings} />
        <p class="searched" role="status">
          {notes.join("\n")}
        </p>
      </section>
    </div>
  );
}

function Player({
  property,
  playback,
  startsPlaying,
}: {
  property: PlayedProperty;
  playback: Playback;
  startsPlaying: boolean;
}) {
  const { id, verdict, frames = [], loop } = property;
  const last = frames.length;
  const [{ position, isPlaying }, set] = useState({
    position: startsPlaying ? 0 : last,
    isPlaying: startsPlaying && last > 0,
  });
  const goTo = (step: number): void => set({ position: step, isPlaying: false });
  useEffect(() => {
    if (!isPlaying) return undefined;
    const timer = setTimeout(() => set({ position: position + 1, isPlaying: position + 1 < last }), PACE);
    return () => clearTimeout(timer);
  }, [position, isPlaying]);
  const frame = position > 0 ? frames[position - 1] : undefined;
  const at = frames.slice(0, position).findLast((one) => one.at && one.lane === frame?.lane)?.at;
  return (
    <section class="card stage" aria-label="The run">
      <div class="caption row wrap" aria-live="polite">
        <p>{frame ? `${frame.lane}${frame.lane && ": "}${frame.text}` : "Nothing has happened yet."}</p>
        {position === last && verdict === "violated" && (
          <span class="chip bad">
            <Icon name="cross" /> {id} violated
          </span>
        )}
      </div>
      <Scrubber
        position={position}
        last={last}
        isPlaying={isPlaying}
        goTo={goTo}
        play={() => set({ position, isPlaying: true })}
      />
      <SceneView frames={frames} position={position} source={playback.source} loop={loop} goTo={goTo} />
      {loop !== undefined && <p class="forever">{`${id}: ${foreverWords(loop, last)}.`}</p>}
      {at && <Listing source={playback.source} at={at} reach={NEARBY_LINES} />}
    </section>
  );
}
