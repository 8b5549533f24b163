// The one check of what a caller passes. In plain JavaScript a misspelt option or an extra argument would otherwise be
// dropped, and change what is checked without a word.
import { RmcError, type Synonyms, unknownChoice } from "./errors.ts";
import { isPlainObject, show } from "./show.ts";
import { toMilliseconds } from "./units.ts";

/** What a function takes. */
export interface Signature {
  /** Names it in errors, as in "checkSync". */
  readonly owner: string;
  /** Added to the error for a stray argument, or for something that is no object of options at all. */
  readonly hint?: string;
  /** Makes the error, if it is not to be a plain `RmcError`. */
  readonly refuse?: (message: string) => Error;
}

export interface OptionsSignature extends Signature {
  readonly known: readonly string[];
  readonly synonyms?: Synonyms;
  /** For an idea that is no option here, a sentence that says where it belongs. */
  readonly elsewhere?: Readonly<Record<string, string>>;
  /** Accepted, but never suggested. */
  readonly internal?: readonly string[];
}

/** Refuses anything but an object that has only known keys. */
export function checkOptions(given: unknown, signature: OptionsSignature): void {
  const { owner, known, synonyms, elsewhere = {}, internal = [], hint, refuse } = signature;
  if (!isPlainObject(given)) {
    const message = `The options of ${owner} must be an object; got ${show(given)}.${hint ? ` ${hint}` : ""}`;
    throw refuse?.(message) ?? new RmcError("bad-option", message);
  }
  const key = Object.keys(given).find((name) => !known.includes(name) && !internal.includes(name));
  if (key === undefined) return;
  const error = Object.hasOwn(elsewhere, key)
    ? new RmcError("unknown-option", `Unknown option ${show(key)} for ${owner}. ${elsewhere[key]}`)
    : unknownChoice("option", key, known, { synonyms, owner });
  throw refuse?.(error.message) ?? error;
}

/** Refuses the arguments that came after a function's last. Pass its rest parameter, declared as `...stray: never[]`. */
export function refuseStray(stray: readonly unknown[], { owner, hint, refuse }: Signature): void {
  const extra = stray.find((argument) => argument !== undefined);
  if (extra === undefined) return;
  const message = `Too many arguments for ${owner}: nothing takes ${show(extra)}.${hint ? ` ${hint}` : ""}`;
  throw refuse?.(message) ?? new RmcError("bad-option", message);
}

/** Refuses anything but true, false or nothing, in each of these options. */
export function checkSwitches(switches: Readonly<Record<string, unknown>>): void {
  for (const [name, value] of Object.entries(switches)) {
    if (value === undefined || typeof value === "boolean") continue;
    throw new RmcError("bad-option", `${name} must be true or false; got ${show(value)}.`);
  }
}

/** Refuses anything but an `AbortSignal` or nothing. Its controller, given by mistake, would never stop anything. */
export function checkSignal(signal: unknown): void {
  if (signal === undefined || typeof (signal as Partial<AbortSignal> | null)?.aborted === "boolean") return;
  throw new RmcError("bad-option", `signal must be an AbortSignal, such as controller.signal; got ${show(signal)}.`);
}

/** Refuses anything but a whole number in the range. */
export function wholeNumber(name: string, value: unknown, least: number, most = Number.MAX_SAFE_INTEGER): number {
  const isNumber = typeof value === "number" && !Number.isNaN(value);
  const closest = isNumber ? Math.min(most, Math.max(least, Math.round(value))) : undefined;
  if (closest !== undefined && closest === value) return closest;
  const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
  const advice = closest === undefined ? "" : ` The nearest valid value is ${closest}.`;
  throw new RmcError("bad-option", `${name} must be a whole number ${range}; got ${show(value)}.${advice}`);
}

/** An optional array of names. */
export function listOf(value: unknown, option: string): readonly string[] {
  if (value === undefined) return [];
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return value;
  throw new RmcError("bad-option", `\`${option}\` must be an array of names; got ${show(value)}.`);
}

/** A limit, which is infinite if none is given. */
export function limitOption(name: string, value: unknown, least: number): number {
  return value === undefined || value === Infinity ? Infinity : wholeNumber(name, value, least);
}

/** Milliseconds, from a number of them or a duration such as "90s". */
export function durationOption(name: string, value: number | string | undefined, least = 1): number {
  const milliseconds = typeof value === "string" ? toMilliseconds(value, name) : value;
  return limitOption(name, typeof milliseconds === "number" ? Math.ceil(milliseconds) : milliseconds, least);
}
