import { useEffect, useRef } from "preact/hooks";
import { counted } from "../../../base/text.ts";
import { sentenceFor } from "../../../tools/session/words.ts";
import type { Bench } from "../bench.ts";
import { Icon, type IconName } from "../icon.tsx";

/** The steps of the present branch, with the controls that move along it. */
export function Timeline({ bench }: { bench: Bench }) {
  const { session, isPlaying } = bench;
  const { timeline, position } = session;
  const last = timeline.length;
  const goTo = (step: number): boolean => bench.change((now) => now.goTo(step));
  const states = [session.trace.initial, ...timeline.map(({ state }) => state)];
  const loop = session.properties.find((property) => property.loop !== undefined)?.loop;

  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    const row = list.current?.querySelector<HTMLElement>("[aria-current]");
    list.current?.scrollTo({ top: (row?.offsetTop ?? 0) - list.current.clientHeight / 2 });
  }, [position]);

  return (
    <section class="card timeline" aria-label="Timeline">
      <div class="scrubber row">
        <Control icon="rewind" label="Back to the start" can={position > 0} act={() => goTo(0)} />
        <Control icon="back" label="Undo" can={position > 0} act={() => goTo(position - 1)} />
        <Control
          icon={isPlaying ? "pause" : "play"}
          label={isPlaying ? "Pause" : "Play"}
          can={position < last}
          act={() => (isPlaying ? goTo(position) : bench.play())}
        />
        <Control icon="forward" label="Redo" can={position < last} act={() => goTo(position + 1)} />
        <input
          type="range"
          aria-label="Step"
          min={0}
          max={last}
          value={position}
          onInput={({ currentTarget }) => goTo(currentTarget.valueAsNumber)}
        />
        <span class="count">
          {position} / {last}
        </span>
      </div>
      {last === 0 && <p class="muted">The steps that you take appear here.</p>}
      <ol ref={list}>
        {timeline.map((move, index) => (
          <li key={index} class={index < position ? undefined : "ahead"}>
            <button
              type="button"
              class="entry"
              aria-current={index + 1 === position ? "step" : undefined}
              onClick={() => goTo(index + 1)}
            >
              <span class="number">{index + 1}</span>
              <code>{move.label}</code>
              <span class="told">{sentenceFor(states[index], move)}</span>
            </button>
          </li>
        ))}
      </ol>
      {loop !== undefined && (
        <p class="forever">
          {loop === position
            ? "The run can stay here forever."
            : `Steps ${loop + 1} to ${position} can repeat forever.`}
        </p>
      )}
      <Branches bench={bench} />
    </section>
  );
}

/** It is never `disabled`, which would throw the keyboard's focus away at either end of the timeline. */
function Control({ icon, label, can, act }: { icon: IconName; label: string; can: boolean; act: () => void }) {
  return (
    <button
      type="button"
      class="control"
      aria-label={label}
      title={label}
      aria-disabled={!can}
      onClick={() => can && act()}
    >
      <Icon name={icon} />
    </button>
  );
}

function Branches({ bench }: { bench: Bench }) {
  const { branches, branch } = bench.session;
  if (branches.length < 2) return null;
  return (
    <div class="branches row wrap">
      <span class="muted">Runs tried</span>
      {branches.map((labels, index) => (
        <button
          type="button"
          key={index}
          title={labels.join(" → ")}
          aria-pressed={index === branch}
          onClick={() => bench.change((now) => now.switchBranch(index))}
        >
          <Icon name="fork" /> {counted(labels.length, "step")} to {labels.at(-1)}
        </button>
      ))}
    </div>
  );
}
