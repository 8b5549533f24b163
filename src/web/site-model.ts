import type { SessionOptions } from "../tools/session/session.ts";
import type { PicturedModel } from "../tools/session/subject.ts";
import type { Playback } from "./playback.ts";

/** What `rmcModel()` gives in the page. */
export interface SiteModel extends PicturedModel {
  readonly name: string;
  /** What the page opens with, unless its address says otherwise. */
  readonly configuration: SessionOptions;
  /** For a scenario, whose `family` is then only a stand-in with no steps. */
  readonly playback?: Playback;
}
