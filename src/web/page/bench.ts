import type { Session } from "../../tools/session/session.ts";
import type { LabelledRun } from "./route.ts";

/** A session on the page, and the ways to change it. The explorer and each lesson have one. */
export interface Bench {
  readonly session: Session;
  /** The id of the lesson that it belongs to. */
  readonly lesson?: string;
  readonly isPlaying: boolean;
  /** Replaces the session. If `change` throws, the session stays, the user is told why, and this gives false. */
  change(change: (session: Session) => Session): boolean;
  /** Plays a route from its start, or with none, the rest of the timeline. */
  play(route?: LabelledRun): void;
}
