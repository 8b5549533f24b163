import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Advice, restOf } from "../../../tools/session/hint.ts";
import { lessonHint } from "../../../tools/session/lessons/lesson.ts";
import type { Session } from "../../../tools/session/session.ts";
import { hintSentence, OUTSIDE, sentenceFor } from "../../../tools/session/words.ts";
import type { Bench } from "../bench.ts";
import { Icon } from "../icon.tsx";
import type { LessonAttempt } from "../place.ts";
import { routeOf } from "../route.ts";
import { useJob } from "../use-job.ts";

/** A button for each enabled action, and the hint. */
export function MoveList({ bench, attempt }: { bench: Bench; attempt?: LessonAttempt }) {
  const { session, lesson } = bench;
  const [askedAt, ask] = useState<Session | undefined>(undefined);
  const isAsked = askedAt === session;
  const details = { lesson, route: routeOf(session), properties: attempt?.lesson.properties };
  const given = useRef<{ setup: unknown; advice: Advice } | undefined>(undefined);
  const rest =
    isAsked && given.current?.setup === session.setup ? restOf(given.current.advice, details.route.steps) : undefined;
  const { value: found, error } = useJob("hint", isAsked && !rest ? session : undefined, details);
  if (found) given.current = { setup: session.setup, advice: { after: details.route.steps, hint: found } };
  const hint = rest ?? found;
  const suggested = hint?.verdict === "violated" ? hint.steps[0] : undefined;
  const advice = hint && (attempt ? lessonHint(hint, attempt.isRepaired) : hintSentence(hint));

  // The button that was pressed may be gone after its step. Keep the keyboard's place.
  const section = useRef<HTMLElement>(null);
  const hadFocus = section.current?.contains(document.activeElement);
  useLayoutEffect(() => {
    if (hadFocus && document.activeElement === document.body) section.current?.querySelector("button")?.focus();
  });

  return (
    <section class="moves" aria-label="Enabled actions" ref={section}>
      <h2>What happens next?</h2>
      <div class="move-list">
        {session.moves.map((move) => (
          <button
            type="button"
            key={move.label}
            class={move.label === suggested ? "move suggested" : "move"}
            onClick={() => bench.change((now) => now.take(move.label))}
          >
            <span class="move-name row">
              {/^(crash|lost reply|failed)\b/.test(move.action) && <Icon name="bolt" />}
              <code>{move.label}</code>
              {move.label === suggested && <span class="tag">hint</span>}
            </span>
            <span class="move-text">{sentenceFor(session.state, move)}</span>
          </button>
        ))}
        {session.moves.length === 0 && (
          <p class="muted">
            {session.setup.stepper.isOutside?.(session.state) ? OUTSIDE : "Nothing: no action is enabled."} Step back to
            try another way.
          </p>
        )}
      </div>
      <button type="button" class="ask" onClick={() => ask(session)}>
        <Icon name="bulb" /> Hint
      </button>
      <p class="advice" role="status">
        {isAsked && (error ?? advice ?? "Searching…")}
      </p>
    </section>
  );
}
