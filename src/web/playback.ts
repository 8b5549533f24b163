// A scenario's report, as the page shows it. Its code needs Node, so the command searches, and the page plays.
import type { Verdict } from "../results/reports.ts";
import type { Frame, SourceLines } from "../tools/session/frames.ts";

export interface PlayedProperty {
  readonly id: string;
  readonly verdict: Verdict;
  readonly explanation?: string;
  /** The counterexample, or the witness. */
  readonly frames?: readonly Frame[];
  readonly loop?: number;
}

export interface Playback {
  readonly verdict: Verdict;
  /** What the search covered, and where it was cut short, as sentences. */
  readonly notes: readonly string[];
  readonly warnings: readonly string[];
  readonly properties: readonly PlayedProperty[];
  readonly source: SourceLines;
}
