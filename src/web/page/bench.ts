import type { Session } from "../../tools/session/session.ts";
import type { LabelledRun } from "./route.ts";

/** A session on the page, and the ways to change it. The explorer and each lesson have one. */
export interface Bench {
  readonly session: Session;
  /** The id of the lesson that it belongs to. */
  readonly lesson?: string;
  /** The property whose counterexample was played last. */
  readonly focus?: string;
  readonly isPlaying: boolean;
  /** Replaces the session. If `change` throws, the session stays, the user or `complain` is told why, and this gives false. */
  change(change: (session: Session) => Session, complain?: (problem: string) => void): boolean;
  /** Plays a route from its start, or with none, the rest of the timeline. */
  play(route?: LabelledRun, focus?: string): void;
}
