// A run of real code: a lane for each process, each call with its reply, and the line that made it.
import { useEffect, useRef } from "preact/hooks";
import { type Frame, partsOfPlace, type SourceLines } from "../../../tools/session/frames.ts";
import { Icon } from "../icon.tsx";

interface SceneProps {
  readonly frames: readonly Frame[];
  /** How many of them have happened. */
  readonly position: number;
  readonly source: SourceLines;
  readonly loop?: number;
  readonly goTo: (position: number) => void;
}

export function SceneView({ frames, position, source, loop, goTo }: SceneProps) {
  const lanes = [...new Set(frames.map(({ lane }) => lane))].filter(Boolean);
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    const row = list.current?.querySelector<HTMLElement>("[aria-current]");
    list.current?.scrollTo({ top: (row?.offsetTop ?? 0) - list.current.clientHeight / 2 });
  }, [position]);
  if (frames.length === 0) return null;
  return (
    <ol class="scene" aria-label="Calls and replies" ref={list} style={{ "--lanes": Math.max(lanes.length, 1) }}>
      <li class="scene-head" aria-hidden="true">
        {lanes.map((lane, index) => (
          <b key={lane} style={{ "--lane": index + 2 }}>
            {lane}
          </b>
        ))}
        <b class="scene-source">Source</b>
      </li>
      {frames.map(({ lane, text, at, changes, isFailure, isRoutine }, index) => (
        <li key={index} class={`${index < position ? "" : "ahead"}${index === loop ? " loops" : ""}`}>
          <button
            type="button"
            aria-current={index + 1 === position ? "step" : undefined}
            onClick={() => goTo(index + 1)}
          >
            <span class="number">{index + 1}</span>
            <span
              class={`deed${isFailure ? " warn" : ""}${isRoutine ? " muted" : ""}${lane === "" ? " across" : ""}`}
              style={{ "--lane": lanes.indexOf(lane) + 2 }}
            >
              <b class="lane-name">{lane}</b> {isFailure && <Icon name="bolt" />} {text}
              {changes.map((change) => (
                <small key={change}>{change}</small>
              ))}
            </span>
            {at && (
              <span class="scene-source">
                <code>{source[at]?.trim()}</code>
                <small>{at}</small>
              </span>
            )}
          </button>
        </li>
      ))}
    </ol>
  );
}

/** The lines around `at`, or without it all of them, with that line marked. */
export function Listing({
  source,
  at,
  reach = Number.POSITIVE_INFINITY,
}: {
  source: SourceLines;
  at?: string;
  reach?: number;
}) {
  const here = at === undefined ? undefined : partsOfPlace(at);
  const lines = Object.entries(source)
    .map(([place, text]) => ({ ...partsOfPlace(place), text }))
    .filter(({ file, line }) => !here || (file === here.file && Math.abs(line - here.line) <= reach))
    .sort((a, b) => a.line - b.line);
  return (
    <pre class="listing">
      {lines.map(({ line, text }) => (
        <code key={line} class={line === here?.line ? "here-line" : undefined}>
          <i>{line}</i>
          {text}
        </code>
      ))}
    </pre>
  );
}
