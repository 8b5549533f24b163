// The box beside a lesson: the challenge, then the praise, then the repair.
import { useEffect, useRef } from "preact/hooks";
import { lessons } from "../../../tools/session/lessons/index.ts";
import {
  type Lesson,
  praise,
  proof,
  repair,
  solution,
  solvedAt,
  stillBroken,
  withFix,
} from "../../../tools/session/lessons/lesson.ts";
import type { Bench } from "../bench.ts";
import { Icon } from "../icon.tsx";
import { type Go, PageLink } from "../parts/link.tsx";
import { attemptAt, type LessonAttempt, type Place } from "../place.ts";
import { useJob } from "../use-job.ts";

interface TaskProps {
  readonly attempt: LessonAttempt;
  readonly place: Place;
  readonly bench: Bench;
  readonly go: Go;
}

export function Task({ attempt, place, bench, go }: TaskProps) {
  const { lesson, session, isRepaired } = attempt;
  const { value: findings, error } = useJob("check", session, { lesson: lesson.id, properties: lesson.properties });
  const found = solution(lesson, session);
  const next = lessons[lessons.indexOf(lesson) + 1];
  const box = useRef<HTMLDivElement>(null);
  // Where the box is above the run, as on a phone, the step that broke the property stays in view instead.
  useEffect(() => {
    if (found && matchMedia("(min-width: 901px)").matches) box.current?.scrollIntoView({ block: "nearest" });
  }, [found === undefined]);

  const lengths = findings?.properties.flatMap(({ route }) => route?.steps.length ?? []);
  const broken = isRepaired ? findings?.properties.find(({ verdict }) => verdict === "violated") : undefined;
  const fix = lesson.fixes?.[session.params.handler as string];
  const tone = broken ? "bad" : (isRepaired && findings) || (found && !isRepaired) ? "good" : "accent";
  return (
    <div class={`task ${tone}`} id="task" aria-live="polite" ref={box}>
      {broken?.route ? (
        <>
          <h2>
            <Icon name="cross" /> {fix}
          </h2>
          <p class="strong">{stillBroken(broken.explanation, broken.route.steps.length)}</p>
          <button type="button" class="button" onClick={() => bench.play(broken.route)}>
            <Icon name="play" /> Show me
          </button>
          <Fixes attempt={attempt} place={place} go={go} />
        </>
      ) : isRepaired && lesson.fixes && !findings ? (
        <p class="strong">{error ?? "The checker is trying every run…"}</p>
      ) : isRepaired ? (
        <>
          <h2>{fix ?? "The fault is off"}</h2>
          <p>{lesson.repair} Try the challenge again, any way you like.</p>
          <p class="strong">{error ?? (findings ? proof(lesson, findings) : "The checker is trying every run…")}</p>
          <PageLink class="button primary" to={opening(place, next)} go={go}>
            {next ? `Next: ${next.title}` : "All lessons"}
          </PageLink>
          <PageLink class="button" to={opening(place, lesson)} go={go}>
            {fix ? "Back to the broken code" : "Switch it back on"}
          </PageLink>
        </>
      ) : found ? (
        <>
          <h2>
            <Icon name="check" /> Solved
          </h2>
          <p class="strong">
            {found.id} is violated: {found.explanation}. {lengths && praise(solvedAt(lesson, session), lengths)}
          </p>
          <p>{lesson.moral}</p>
          {lesson.fixes ? (
            <Fixes attempt={attempt} place={place} go={go} />
          ) : (
            <PageLink
              class="button primary"
              to={{ ...place, attempt: { lesson, isRepaired: true, session: repair(lesson, session) } }}
              go={go}
            >
              Switch the fault off
            </PageLink>
          )}
        </>
      ) : (
        <>
          <h2>Your challenge</h2>
          <p class="challenge">{lesson.challenge}</p>
        </>
      )}
    </div>
  );
}

function Fixes({ attempt: { lesson, session }, place, go }: Omit<TaskProps, "bench">) {
  const others = Object.entries(lesson.fixes ?? {}).filter(([name]) => name !== session.params.handler);
  return (
    <div class="fixes">
      <p class="strong">Which change fixes it?</p>
      {others.map(([name, title]) => (
        <PageLink
          key={name}
          class="button"
          to={{ ...place, attempt: { lesson, isRepaired: true, session: withFix(lesson, name) } }}
          go={go}
        >
          {title}
        </PageLink>
      ))}
    </div>
  );
}

/** The start of a lesson, or with none, the list. */
export function opening(place: Place, lesson: Lesson | undefined): Place {
  return { ...place, attempt: lesson && attemptAt(lesson) };
}
