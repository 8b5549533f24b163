import { useEffect, useRef } from "preact/hooks";
import { lessons } from "../../../tools/session/lessons/index.ts";
import { type Lesson, praise, proof, repair, solution } from "../../../tools/session/lessons/lesson.ts";
import type { Bench } from "../bench.ts";
import { Icon } from "../icon.tsx";
import { type Go, PageLink } from "../parts/link.tsx";
import { Lights } from "../parts/properties.tsx";
import { Stage } from "../parts/stage.tsx";
import { Timeline } from "../parts/timeline.tsx";
import { attemptAt, type LessonAttempt, type Place } from "../place.ts";
import { useStored } from "../stored.ts";
import { useJob } from "../use-job.ts";

interface LearnProps {
  readonly place: Place;
  readonly bench: Bench;
  readonly go: Go;
}

/** The list of lessons, or the one under way. */
export function Learn({ place, bench, go }: LearnProps) {
  const { attempt } = place;
  const [stored, store] = useStored("solved");
  const solved = stored.split(" ");
  const justSolved = attempt && solution(attempt.lesson, attempt.session) && attempt.lesson.id;
  useEffect(() => {
    if (justSolved && !solved.includes(justSolved)) store(`${stored} ${justSolved}`);
  }, [justSolved]);

  if (attempt === undefined) return <Contents place={place} go={go} solved={solved} />;
  const { lesson, session } = attempt;
  return (
    <div class="lesson" key={lesson.id}>
      <article class="story">
        <p class="eyebrow">
          Lesson {lessons.indexOf(lesson) + 1} of {lessons.length} · {lesson.topic}
        </p>
        <h1>{lesson.title}</h1>
        {lesson.story.map((paragraph) => (
          <p key={paragraph}>{paragraph}</p>
        ))}
        <Task attempt={attempt} place={place} go={go} />
      </article>
      <div class="work">
        <Lights properties={session.properties} />
        <Stage bench={bench} picture={lesson.picture} attempt={attempt} />
        <Timeline bench={bench} />
      </div>
    </div>
  );
}

function Contents({ place, go, solved }: { place: Place; go: Go; solved: readonly string[] }) {
  return (
    <div class="page">
      <h1>Learn it by breaking it</h1>
      <p class="lead">
        Each lesson gives you a runtime with one fault. Make the bug happen, then switch the fault off and see that it
        cannot. Nothing is scripted: a model checker judges every step.
      </p>
      <ol class="contents">
        {lessons.map((lesson, index) => (
          <li key={lesson.id}>
            <PageLink class="card" to={opening(place, lesson)} go={go}>
              <span class="eyebrow">
                {index + 1} · {lesson.topic}
              </span>
              <b>{lesson.title}</b>
              <span class="muted">{lesson.challenge}</span>
              {solved.includes(lesson.id) && (
                <span class="chip good">
                  <Icon name="check" /> solved
                </span>
              )}
            </PageLink>
          </li>
        ))}
      </ol>
    </div>
  );
}

/** The challenge, then the praise, then the repair. */
function Task({ attempt, place, go }: { attempt: LessonAttempt; place: Place; go: Go }) {
  const { lesson, session, isRepaired } = attempt;
  const { value: findings, error } = useJob("check", session, { lesson: lesson.id, properties: lesson.properties });
  const found = solution(lesson, session);
  const next = lessons[lessons.indexOf(lesson) + 1];
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (found) box.current?.scrollIntoView({ block: "nearest" });
  }, [found === undefined]);

  const lengths = findings?.properties.flatMap(({ route }) => route?.steps.length ?? []);
  return (
    <div class={isRepaired || found ? "task good" : "task accent"} aria-live="polite" ref={box}>
      {isRepaired ? (
        <>
          <h2>The fault is off</h2>
          <p>{lesson.repair} Try the challenge again, any way you like.</p>
          <p class="strong">{error ?? (findings ? proof(lesson, findings) : "The checker is trying every run…")}</p>
          <PageLink class="button primary" to={opening(place, next)} go={go}>
            {next ? `Next: ${next.title}` : "All lessons"}
          </PageLink>
          <PageLink class="button" to={opening(place, lesson)} go={go}>
            Switch it back on
          </PageLink>
        </>
      ) : found ? (
        <>
          <h2>
            <Icon name="check" /> Solved
          </h2>
          <p class="strong">
            {found.id} is violated: {found.explanation}. {lengths && praise(session.position, lengths)}
          </p>
          <p>{lesson.moral}</p>
          <PageLink
            class="button primary"
            to={{ ...place, attempt: { lesson, isRepaired: true, session: repair(lesson, session) } }}
            go={go}
          >
            Switch the fault off
          </PageLink>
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

/** The start of a lesson, or with none, the list. */
function opening(place: Place, lesson: Lesson | undefined): Place {
  return { ...place, attempt: lesson && attemptAt(lesson) };
}
