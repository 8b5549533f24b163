// Runs as plain data, which can go in a link or to a worker.
import type { Session } from "../../tools/session/session.ts";

/** A run: the index of its initial state, and the labels of its steps. */
export interface LabelledRun {
  readonly start: number;
  readonly steps: readonly string[];
}

/** The run so far. */
export function routeOf(session: Session): LabelledRun {
  return { start: session.setup.start, steps: session.timeline.slice(0, session.position).map(({ label }) => label) };
}

/** Takes a route from its beginning. Earlier branches are kept if it starts where they do. */
export function follow(session: Session, { start, steps }: LabelledRun): Session {
  const first = start === session.setup.start ? session.goTo(0) : session.restart(start);
  return steps.reduce((now, label) => now.take(label), first);
}
