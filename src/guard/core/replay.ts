// What one pass through a step may do, given what it has met so far and what earlier passes recorded.
import type { Doubt, Refusal } from "./run.ts";

/** A pass through a step, as it stands when it calls an effect or tries to finish. */
export interface Pass {
  /** False once it has timed out, been aborted or ended. Its code may run on all the same. */
  readonly isLive: boolean;
  /** Whether it has raised a question that has no answer. */
  readonly isAsking: boolean;
  /** An effect of its task that gave it no outcome. */
  readonly doubt: Doubt | null;
  /** Something that an earlier pass did and this one has not come to, in words. */
  readonly unmet: string | null;
}

/** Refuses any request to the receiver from a pass that has ended. */
export function mayGoOn({ isLive }: Pass): Refusal | null {
  return isLive ? null : { refused: "step-ended" };
}

/**
 * Refuses an effect that no pass has begun. Until a replay has come to all that is recorded, such an effect may be a
 * recorded one under another name. If they only run side by side, the refusal lifts once the others have come up.
 */
export function mayBegin(pass: Pass, name: string): Refusal | null {
  return mayGoOn(pass) ?? hindrance(pass, `effect ${JSON.stringify(name)}`);
}

/** Refuses to let a pass give its output as if a question, a doubt or a recorded effect were not there. */
export function mayEnd(pass: Pass): Refusal | null {
  return hindrance(pass, "the end of the step");
}

function hindrance({ doubt, isAsking, unmet }: Pass, found: string): Refusal | null {
  if (doubt) return { refused: "in-doubt", intent: doubt };
  if (isAsking) return { refused: "unanswered" };
  return unmet === null ? null : { refused: "diverged", recorded: unmet, found };
}

/** An effect that was recorded with no input can be compared with nothing. */
export function isSameInput(recorded: string | null, input: string | null): boolean {
  return recorded === null || recorded === input;
}

export function otherInput(name: string, recorded: string | null, input: string | null): Refusal {
  return difference(`effect ${JSON.stringify(name)} with input`, recorded ?? "none", input ?? "none");
}

/** Refuses to hand an answer to a question that is not the one which was shown. Both are encoded. */
export function mayAnswer(shown: string, now: string): Refusal | null {
  return shown === now ? null : difference("the question", shown, now);
}

const EXCERPT = 160;

/** Shows two texts around the first place where they differ. */
function difference(what: string, recorded: string, found: string): Refusal {
  let same = 0;
  while (same < recorded.length && recorded[same] === found[same]) same++;
  const from = Math.max(0, same - EXCERPT / 2);
  const excerpt = (text: string): string =>
    `${what} ${from > 0 ? "…" : ""}${text.slice(from, from + EXCERPT)}${text.length > from + EXCERPT ? "…" : ""}`;
  return { refused: "diverged", recorded: excerpt(recorded), found: excerpt(found) };
}
