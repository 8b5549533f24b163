import { useEffect } from "preact/hooks";
import { lessons } from "../../../tools/session/lessons/index.ts";
import { solution } from "../../../tools/session/lessons/lesson.ts";
import type { Bench } from "../bench.ts";
import { Icon } from "../icon.tsx";
import { type Go, PageLink } from "../parts/link.tsx";
import { Lights } from "../parts/properties.tsx";
import { Stage } from "../parts/stage.tsx";
import { Timeline } from "../parts/timeline.tsx";
import type { Place } from "../place.ts";
import { useStored } from "../stored.ts";
import { opening, Task } from "./task.tsx";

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
    if (justSolved) store((now) => (now.split(" ").includes(justSolved) ? now : `${now} ${justSolved}`));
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
        <Task attempt={attempt} place={place} bench={bench} go={go} />
      </article>
      <div class="work">
        <Lights properties={session.properties} />
        <Stage bench={bench} picture={lesson.picture} attempt={attempt} />
        {justSolved && !attempt.isRepaired && (
          <button
            type="button"
            class="button primary onward"
            onClick={() => document.getElementById("task")?.scrollIntoView({ block: "center" })}
          >
            Solved. See what comes next
          </button>
        )}
        <Timeline bench={bench} hasList={lesson.picture?.kind !== "code"} />
      </div>
    </div>
  );
}

function Contents({ place, go, solved }: { place: Place; go: Go; solved: readonly string[] }) {
  return (
    <div class="page">
      <h1>Learn it by breaking it</h1>
      <p class="lead">
        Each lesson gives you a runtime with one fault, or a real handler with a bug. Make the bug happen, then mend it
        and see that it cannot. Nothing is scripted: a model checker judges every step.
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
