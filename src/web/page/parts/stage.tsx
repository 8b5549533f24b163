import { useEffect, useRef } from "preact/hooks";
import type { Session } from "../../../tools/session/session.ts";
import type { Picture } from "../../../tools/session/subject.ts";
import type { Bench } from "../bench.ts";
import { Icon } from "../icon.tsx";
import { CodePicture } from "../pictures/code.tsx";
import { ContractPicture } from "../pictures/contract.tsx";
import { ForkIntentPicture } from "../pictures/fork-intent.tsx";
import { StatePicture } from "../pictures/state.tsx";
import { WorkflowPicture } from "../pictures/workflow.tsx";
import type { LessonAttempt } from "../place.ts";
import { MoveList } from "./moves.tsx";

/** The run as a picture, with what just happened above it and what can happen next below. */
export function Stage({ bench, picture, attempt }: { bench: Bench; picture?: Picture; attempt?: LessonAttempt }) {
  const { session } = bench;
  return (
    <section class="card stage" aria-label="The run">
      <Caption session={session} />
      {picture?.kind === "contract" && <ContractPicture session={session} names={picture.steps} />}
      {picture?.kind === "fork-intent" && <ForkIntentPicture session={session} />}
      {picture?.kind === "workflow" && <WorkflowPicture session={session} workflow={picture.workflow} />}
      {picture?.kind === "code" && <CodePicture bench={bench} recording={picture.recording} />}
      {picture === undefined && <StatePicture session={session} />}
      <MoveList bench={bench} attempt={attempt} />
    </section>
  );
}

function Caption({ session }: { session: Session }) {
  const { position, timeline, properties } = session;
  const violated = properties.filter(({ status }) => status === "violated");
  // On a phone, the moves may have pushed the step that breaks a property off the screen.
  const caption = useRef<HTMLDivElement>(null);
  const before = useRef({ setup: session.setup, violations: violated.length });
  useEffect(() => {
    const { setup, violations } = before.current;
    if (setup === session.setup && violated.length > violations) caption.current?.scrollIntoView({ block: "nearest" });
    before.current = { setup: session.setup, violations: violated.length };
  }, [session]);
  return (
    <div class="caption row wrap" aria-live="polite" ref={caption}>
      <p>
        {position === 0
          ? "Nothing has happened yet. You decide what does."
          : (timeline[position - 1].text ?? timeline[position - 1].label)}
      </p>
      {violated.length > 0 && (
        <span class="chip bad">
          <Icon name="cross" /> {violated.map(({ id }) => id).join(", ")} violated
        </span>
      )}
    </div>
  );
}
