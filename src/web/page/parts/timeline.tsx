import { useEffect, useRef } from "preact/hooks";
import { branchNames } from "../../../tools/session/branches.ts";
import { sentenceFor } from "../../../tools/session/words.ts";
import type { Bench } from "../bench.ts";
import { Icon } from "../icon.tsx";
import { foreverWords, Scrubber } from "./scrubber.tsx";

/** The steps of the present branch, with the controls that move along it. A picture may list them instead. */
export function Timeline({ bench, hasList = true }: { bench: Bench; hasList?: boolean }) {
  const { session, isPlaying } = bench;
  const { timeline, position } = session;
  const last = timeline.length;
  const goTo = (step: number): boolean => bench.change((now) => now.goTo(step));
  const states = [session.trace.initial, ...timeline.map(({ state }) => state)];
  const looping = session.properties.filter(({ loop }) => loop !== undefined);
  const endless = looping.some(({ id }) => id === bench.focus)
    ? looping.filter(({ id }) => id === bench.focus)
    : looping;

  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    const row = list.current?.querySelector<HTMLElement>("[aria-current]");
    list.current?.scrollTo({ top: (row?.offsetTop ?? 0) - list.current.clientHeight / 2 });
  }, [position]);

  return (
    <section class="card timeline" aria-label="Timeline">
      <Scrubber position={position} last={last} isPlaying={isPlaying} goTo={goTo} play={() => bench.play()} />
      {hasList && last === 0 && <p class="muted">The steps that you take appear here.</p>}
      <ol ref={list}>
        {(hasList ? timeline : []).map((move, index) => (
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
      {endless.map(({ id, loop = 0 }) => (
        <p class="forever" key={id}>{`${id}: ${foreverWords(loop, position)}.`}</p>
      ))}
      <Branches bench={bench} />
    </section>
  );
}

function Branches({ bench }: { bench: Bench }) {
  const { branches, branch } = bench.session;
  if (branches.length < 2) return null;
  const names = branchNames(branches);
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
          <Icon name="fork" /> {names[index]}
        </button>
      ))}
    </div>
  );
}
