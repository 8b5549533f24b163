import type { Workflow } from "../../../models/workflow/workflow.ts";
import type { Checkable } from "../../model/family.ts";
import type { RecordedGraph } from "./recording.ts";

/** How the page draws a model. Without one, it lists the state and what changed. */
export type Picture =
  | { readonly kind: "contract"; readonly steps?: readonly string[] }
  | { readonly kind: "fork-intent" }
  | { readonly kind: "code"; readonly recording: RecordedGraph }
  | { readonly kind: "workflow"; readonly workflow: Workflow };

/** A model to step through. */
export interface PicturedModel {
  readonly family: Checkable;
  readonly picture?: Picture;
}
