import type { ErrorCode } from "../base/codes.ts";
import { recogniseCopies } from "../base/copies.ts";
import { messageOf, RmcError } from "../base/errors.ts";
import { isA } from "../base/realms.ts";
import type { Trace } from "./trace.ts";

/** A model misbehaved: it threw, left its schema, or broke a rule such as purity. This is never a verdict. */
export class ModelError extends RmcError {
  override readonly name: string = "ModelError";
  /** A shortest trace to the state in which it happened, when a search found it. */
  trace: Trace | undefined;

  /** `where` is an error whose stack leads to the user's code: what the code threw, or where it was declared. */
  constructor(code: ErrorCode, message: string, where?: unknown, options?: ErrorOptions) {
    const line = userLine(where);
    super(code, line ? `${message}\n    at ${line}` : message, options);
  }
}
recogniseCopies(ModelError, "ModelError");

/** Where a search was when a spot check failed: a packed state, and perhaps a binding that was taken from it. */
export interface PackedStep {
  readonly words: readonly number[];
  readonly binding?: number;
}

/**
 * A spot check found that the search cannot be trusted. Unlike another error of a model, it need not happen again at
 * the same state, so it ends the search at once.
 */
export class SpotCheckError extends ModelError {
  #step: PackedStep | undefined;

  get step(): PackedStep | undefined {
    return this.#step;
  }

  at(step: PackedStep | undefined): this {
    this.#step = step;
    return this;
  }
}
recogniseCopies(SpotCheckError, "SpotCheckError");

/** What rmc throws into a callback that misuses the state. Its message follows the callback's name, as a verb does. */
export class Misuse extends RmcError {}
recogniseCopies(Misuse, "Misuse");

/** The error for user code that threw. `owner` is a phrase such as `The action "pay"`. */
export function thrownBy(owner: string, thrown: unknown, site?: Error): ModelError {
  const where = userLine(thrown) ? thrown : site;
  if (thrown instanceof Misuse) return new ModelError(thrown.code, `${owner} ${thrown.message}`, where);
  return new ModelError("model-threw", `${owner} threw: ${messageOf(thrown)}`, where, { cause: thrown });
}

/** The folder of rmc's own code, as source or as built. */
const OWN_CODE = pathOf(import.meta.url).replace(/[^/]+\/[^/]+$/, "");

function pathOf(place: string): string {
  return place.startsWith("file://") ? decodeURIComponent(place.slice("file://".length)) : place;
}

/** What a stack in the page calls the user's bundled code. */
export const USER_SCRIPT = "rmc-user-model.js";

/** For each line of that script, the column at which each of the user's places begins, and its name. */
export type Places = Readonly<Record<number, readonly (readonly [column: number, place: string])[] | undefined>>;

function lineInPage(stack: string, places: Places): string | undefined {
  const frames = [...stack.matchAll(new RegExp(`[ (@]${USER_SCRIPT}:(\\d+):(\\d+)\\)?$`, "gm"))];
  return frames
    .map(([, line, column]) => places[Number(line)]?.findLast(([start]) => start <= Number(column))?.[1])
    .find(Boolean);
}

/** The first place in a stack that is in neither rmc, Node nor a dependency, as `file:line:column`. */
export function userLine(error: unknown): string | undefined {
  if (!isA(error, Error)) return undefined;
  const { rmcPlaces } = globalThis as { rmcPlaces?: Places };
  if (rmcPlaces) return lineInPage(error.stack ?? "", rmcPlaces);
  for (const frame of (error.stack ?? "").split("\n")) {
    const place = /^\s+at (?:async )?(?:.*? \((?=.*\)$))?(.+:\d+:\d+)\)?$/.exec(frame)?.[1];
    if (place && !/^node:|^eval |node_modules/.test(place) && !pathOf(place).includes(OWN_CODE)) return pathOf(place);
  }
  return undefined;
}
