import { RmcError } from "../../base/errors.ts";
import { nativeOf } from "../../base/show.ts";
import { grouped } from "../../base/text.ts";
import { formatBytes } from "../../base/units.ts";
import type { Transition } from "../../model/definition.ts";

/** Steps, latest first. Runs that have a beginning in common share it. */
interface Trail {
  readonly step: Transition;
  readonly before: Trail | undefined;
}

/** A state that the model could be in. */
export interface Candidate {
  readonly state: unknown;
  /** An earlier state on the way here, and the steps since then, unless they have been forgotten. */
  readonly anchor: unknown;
  readonly trail?: Trail;
}

const MOST_STATES = 100_000;
const MOST_BYTES = 256 * 2 ** 20;
/** Rough sizes in V8: of a candidate with its step and its entry, of an object, and of a value in one. */
const BYTES = { candidate: 256, object: 48, value: 8 };

/** Candidates by the keys of their states. It refuses to grow past its limits. */
export class Candidates {
  readonly byKey = new Map<string, Candidate>();
  /** An estimate. */
  bytes = 0;
  private readonly place: string;

  /** `place` is what is being followed, such as "the log". */
  constructor(place: string) {
    this.place = place;
  }

  /** Keeps the first candidate of each key. */
  add(key: string, candidate: Candidate): this {
    if (this.byKey.has(key)) return this;
    this.byKey.set(key, candidate);
    this.bytes += BYTES.candidate + key.length + sizeOf(candidate.state);
    if (this.byKey.size <= MOST_STATES && this.bytes <= MOST_BYTES) return this;
    const limit = this.bytes > MOST_BYTES ? `${formatBytes(MOST_BYTES)} of` : grouped(MOST_STATES);
    const problem = `More than the limit of ${limit} states fit ${this.place} at once.`;
    throw new RmcError("too-vague", `${problem} Record more of each step, or hide fewer actions.`);
  }

  /** Forgets how each candidate was reached. With `anchorHere`, each becomes its own anchor. */
  forget(anchorHere = false): void {
    for (const [key, { state, anchor }] of this.byKey)
      this.byKey.set(key, { state, anchor: anchorHere ? state : anchor });
  }
}

export function stepsTo({ trail }: Candidate): Transition[] {
  const steps: Transition[] = [];
  for (let at = trail; at; at = at.before) steps.push(at.step);
  return steps.reverse();
}

function sizeOf(given: unknown): number {
  if (typeof given !== "object" || given === null) return BYTES.value + (typeof given === "string" ? given.length : 0);
  const value = nativeOf(given) as object;
  let bytes = BYTES.object;
  for (const part of value instanceof Set || value instanceof Map ? value : Object.values(value)) bytes += sizeOf(part);
  return bytes;
}
