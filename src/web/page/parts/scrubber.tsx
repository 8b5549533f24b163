import { Icon, type IconName } from "../icon.tsx";

/** Milliseconds between the steps of a run that is playing. */
export const PACE = 900;

interface ScrubberProps {
  readonly position: number;
  readonly last: number;
  readonly isPlaying: boolean;
  /** It also pauses. */
  readonly goTo: (position: number) => void;
  readonly play: () => void;
}

/** The controls that move along a run. */
export function Scrubber({ position, last, isPlaying, goTo, play }: ScrubberProps) {
  return (
    <div class="scrubber row">
      <Control icon="rewind" label="Back to the start" can={position > 0} act={() => goTo(0)} />
      <Control icon="back" label="Undo" can={position > 0} act={() => goTo(position - 1)} />
      <Control
        icon={isPlaying ? "pause" : "play"}
        label={isPlaying ? "Pause" : "Play"}
        can={position < last}
        act={() => (isPlaying ? goTo(position) : play())}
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
  );
}

/** How an endless run goes on, after `steps` of them. */
export function foreverWords(loop: number, steps: number): string {
  return loop === steps ? "the run can stay here forever" : `steps ${loop + 1} to ${steps} can repeat forever`;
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
