// A scenario's steps as plain data, for a page that cannot run its code.
import { changesToServices } from "../../formats/text/lanes.ts";
import type { Step } from "../../model/trace.ts";

export interface Frame {
  /** The copy of a process that takes the step. It is empty for time passing. */
  readonly lane: string;
  readonly text: string;
  /** The user's file and line, as `file:line`. */
  readonly at?: string;
  /** What it did to the services. */
  readonly changes: readonly string[];
  readonly isFailure?: true;
  readonly isRoutine?: true;
}

/** Lines of the user's code, by `file:line`. */
export type SourceLines = Readonly<Record<string, string>>;

export function frameOf(before: unknown, { action, text = action, scene, state }: Step): Frame {
  return {
    lane: scene?.lane ?? "",
    text,
    ...(scene?.at && { at: scene.at }),
    changes: scene?.whole ? [] : changesToServices(before, state),
    ...(/^(crash|fail|lose)\b/.test(action) && { isFailure: true }),
    ...(scene?.routine && { isRoutine: true }),
  };
}

export function partsOfPlace(at: string): { file: string; line: number } {
  const colon = at.lastIndexOf(":");
  return { file: at.slice(0, colon), line: Number(at.slice(colon + 1)) };
}
