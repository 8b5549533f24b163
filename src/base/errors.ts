import { closest, distance } from "fastest-levenshtein";
import type { ErrorCode, NameKind } from "./codes.ts";
import { recogniseCopies } from "./copies.ts";
import { isA } from "./realms.ts";

/**
 * A mistake in the input or in a model, as opposed to a defect in rmc. The command line prints its message with no
 * stack trace and exits 2. `code` is stable; the message may be reworded.
 */
export class RmcError extends Error {
  override readonly name: string = "RmcError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
recogniseCopies(RmcError, "RmcError");

/** Our name for each idea that people know under another, as in `{ guard: "when" }`. */
export type Synonyms = Readonly<Record<string, string>>;

/** The valid choice that `given` is a likely misspelling of, if there is one. */
export function nearest(given: string, choices: readonly string[]): string | undefined {
  const bare = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, "").replaceAll("0", "o");
  const wanted = bare(given.slice(0, 200));
  const names = choices.map(bare);
  const best = closest(wanted, names);
  if (best === undefined) return undefined;
  // Two letters that changed places are two edits apart, but only one slip.
  const isSwapped = (name: string): boolean =>
    distance(wanted, name) === 2 && String([...wanted].sort()) === String([...name].sort());
  const isClose = distance(wanted, best) <= Math.floor(Math.max(wanted.length, best.length) / 3);
  const meant = isClose ? best : names.find(isSwapped);
  if (meant !== undefined) return choices[names.indexOf(meant)];
  const isLonger = (name: string): boolean => name.startsWith(wanted) || name.endsWith(`.${wanted}`);
  return wanted.length >= 3 ? choices[names.findIndex(isLonger)] : undefined;
}

/** A sentence to follow an error, with its leading space. It is empty if there is no guess. */
export function didYouMean(guess: string | undefined): string {
  return guess === undefined ? "" : ` Did you mean "${guess}"?`;
}

interface Wording {
  readonly synonyms?: Synonyms;
  /** What was called. */
  readonly owner?: string;
  /** What to call the name, if not by its kind. */
  readonly noun?: string;
}

/** The error for a name that is not among `choices`. */
export function unknownChoice(
  kind: NameKind,
  given: string,
  choices: readonly string[],
  wording: Wording = {},
): RmcError {
  const { synonyms = {}, owner, noun = kind.replace("-", " ") } = wording;
  const shown = choices.length > 20 ? [...choices.slice(0, 20), "…"] : choices;
  const isSynonym = Object.hasOwn(synonyms, given) && choices.includes(synonyms[given]);
  const guess = didYouMean(isSynonym ? synonyms[given] : nearest(given, choices));
  const problem = `Unknown ${noun} ${JSON.stringify(given)}${owner ? ` for ${owner}` : ""}.`;
  const advice =
    choices.length === 0 ? " There are none to choose from." : `${guess}\nChoose from: ${shown.join(", ")}`;
  return new RmcError(`unknown-${kind}`, problem + advice);
}

/** The message of anything thrown. */
export function messageOf(thrown: unknown): string {
  return isA(thrown, Error) ? thrown.message : String(thrown);
}
