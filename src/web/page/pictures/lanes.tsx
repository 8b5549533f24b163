// The pieces that every picture is made of: a grid with a column for each step, and a lane for each kind of fact.
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Icon, type IconName } from "../icon.tsx";

export type Tone = "plain" | "good" | "bad" | "warn" | "accent";

export function Lanes({ columns, children }: { columns: number; children: ComponentChildren }) {
  // A long run is wider than the page, so follow a repeated effect, or else the step that is under way.
  const frame = useRef<HTMLDivElement>(null);
  const active = useRef<HTMLElement | null | undefined>(null);
  useEffect(() => {
    const within = (selector: string) => frame.current?.querySelector<HTMLElement>(selector);
    const step =
      within(".cell:has(.alarm)") ?? within(".cell:has(.chip.accent i)") ?? within(".step:not(.good, .plain)");
    if (step && step !== active.current)
      frame.current?.scrollTo({ left: step.offsetLeft - frame.current.clientWidth / 2 });
    active.current = step;
  });
  return (
    <div class="lanes-frame" ref={frame}>
      <div class={columns > 3 ? "lanes many" : "lanes"} style={{ "--columns": columns }}>
        {children}
      </div>
    </div>
  );
}

/** One cell for each column, or a single cell that spans them all. */
export function Lane({ name, note, cells }: { name: string; note?: string; cells: readonly ComponentChildren[] }) {
  return (
    <section class="lane" aria-label={name}>
      <h3>
        {name} {note && <small class="lane-note">{note}</small>}
      </h3>
      {cells.map((cell, column) => (
        <div key={column} class={cells.length === 1 ? "cell wide row wrap" : "cell row wrap"}>
          {cell}
        </div>
      ))}
    </section>
  );
}

export function Chip({ tone, icon, children }: { tone: Tone; icon?: IconName; children: ComponentChildren }) {
  return (
    <span class={`chip ${tone}`}>
      {icon && <Icon name={icon} />}
      <span>{children}</span>
    </span>
  );
}

interface StepProps {
  readonly mark: ComponentChildren;
  readonly name: string;
  readonly status: string;
  readonly tone: Tone;
  /** Whether an arrow leads to it from the column before. */
  readonly follows?: boolean;
}

export function StepCard({ mark, name, status, tone, follows }: StepProps) {
  return (
    <div class={`step ${tone}${follows ? " follows" : ""}`}>
      <span class="step-mark">{mark}</span>
      <b>{name}</b>
      <small>{status}</small>
    </div>
  );
}

/** An effect that fired `count` times. Every firing after the first is a mistake. */
export function Firings({ count, name }: { count: number; name?: string }) {
  return (
    <>
      {count > 0 && (
        <Chip tone="good" icon="effect">
          {name}fired
        </Chip>
      )}
      {count > 1 && (
        <span class="chip alarm">
          <Icon name="effect" /> {count === 2 ? "twice!" : `${count} times!`}
        </span>
      )}
    </>
  );
}
