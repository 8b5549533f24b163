// Reads values as people write them: keywords in any letter case, numbers in quotes, durations in words.

import { z } from "zod";
import { durationOf, FOREVER, lengthOf } from "../../../models/workflow/duration.ts";
import { didYouMean, messageOf, nearest, RmcError, type Synonyms, unknownChoice } from "../../base/errors.ts";
import { wholeNumber } from "../../base/options.ts";
import { isPlainObject, show } from "../../base/show.ts";

const YES = ["true", "yes", "on"];
const NO = ["false", "no", "off"];
const UNBOUNDED = [FOREVER, "any", "any time"];
const TIME_UNITS = ["seconds", "minutes", "hours", "days", "weeks"];
const LONGEST_NAME = 200;

/** A keyword without its letter case and separators, so that `Read_Path` is `read-path`. */
export function folded(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, "");
}

/** The choice that `given` spells. */
export function spelt<T extends string>(given: string, choices: readonly T[]): T | undefined {
  return choices.find((choice) => folded(choice) === folded(given));
}

/** A value as an error shows it. */
export function got(value: unknown): string {
  return value === null || value === undefined ? "got nothing" : `got ${show(value).slice(0, 80)}`;
}

/** An object without its fields that are `undefined`. */
export function given<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
}

/** A schema from a function that reads a value or throws. */
function reader<T>(read: (value: unknown) => T): z.ZodType<T> {
  return z.unknown().transform((value, context) => {
    try {
      return read(value);
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
      return z.NEVER;
    }
  });
}

export function keyword<T extends string>(field: string, choices: readonly T[]): z.ZodType<T> {
  return reader((value) => {
    if (typeof value !== "string") throw new Error(`${field} must be one of ${choices.join(", ")}; ${got(value)}.`);
    const choice = spelt(value, choices);
    if (choice === undefined) throw unknownChoice("value", value.slice(0, 80), choices, { noun: field });
    return choice;
  });
}

export function booleanOf(value: unknown): boolean | undefined {
  const word = typeof value === "string" || typeof value === "boolean" ? folded(String(value)) : "";
  return YES.includes(word) || (NO.includes(word) ? false : undefined);
}

export function booleanProblem(field: string, value: unknown, others = ""): string {
  const advice = typeof value === "string" ? didYouMean(nearest(value, ["true", "false"])) : "";
  return `${field} must be true or false${others}; ${got(value)}.${advice}`;
}

export function flag(field: string): z.ZodType<boolean> {
  return reader((value) => {
    const result = booleanOf(value);
    if (result === undefined) throw new Error(booleanProblem(field, value));
    return result;
  });
}

export function count(field: string, range: { min: number; max: number }): z.ZodType<number> {
  return reader((value) => countIn(field, range, value));
}

function countIn(field: string, { min, max }: { min: number; max: number }, value: unknown, others = ""): number {
  const number = typeof value === "string" && /^\s*[+-]?\d+(\.\d+)?\s*$/.test(value) ? Number(value) : value;
  if (typeof number === "number") return wholeNumber(field, number, min, max);
  throw new Error(`${field} must be a whole number from ${min} to ${max}${others}; ${got(value)}.`);
}

export function countOrForever(field: string, range: { min: number; max: number }): z.ZodType<number | typeof FOREVER> {
  return reader((value) => {
    if (typeof value === "string" && spelt(value, [FOREVER, "unlimited"])) return FOREVER;
    return countIn(field, range, value, ", or forever");
  });
}

export function duration(field: string): z.ZodType<string> {
  return reader((value) => {
    const text = typeof value === "string" || typeof value === "number" ? String(value).trim().slice(0, 80) : "";
    if (spelt(text, UNBOUNDED)) return FOREVER;
    const length = millisecondsIn(text, field);
    if (length !== undefined) return durationOf(length);
    const [, amount, unit] = /^(\d+(?:\.\d+)?)\s*([a-z]*)$/i.exec(text) ?? [];
    const meant = unit && nearest(unit, TIME_UNITS);
    const advice = didYouMean(unit ? meant && `${amount} ${meant}` : amount && `${amount}h`);
    throw new Error(
      `${field} needs a duration with a unit, such as 24h or 3 days, or forever; ${got(value)}.${advice}`,
    );
  });
}

function millisecondsIn(text: string, field: string): number | undefined {
  try {
    const length = lengthOf(text, field);
    return Number.isSafeInteger(length) ? length : undefined;
  } catch (error) {
    if (error instanceof RmcError && error.code === "bad-duration") return undefined;
    throw error;
  }
}

/** A name in any script. Two spellings of one accented letter are the same name. */
export function name(field: string): z.ZodType<string> {
  return reader((value) => {
    const text = typeof value === "string" || typeof value === "number" ? String(value).trim().normalize() : "";
    if (text === "") throw new Error(`${field} must be a name, such as pay; ${got(value)}.`);
    if (text.length > LONGEST_NAME) throw new Error(`${field} is longer than the limit of ${LONGEST_NAME} characters.`);
    if (text === "__proto__") throw new Error(`${field} cannot be "__proto__".`);
    return text;
  });
}

/**
 * An object with any of these fields, and no others. `elsewhere` says where a field of another object belongs, and
 * `synonyms` has our name for what other tools call otherwise.
 */
export function fields<S extends z.ZodRawShape>(
  what: string,
  shape: S,
  elsewhere: Readonly<Record<string, string>> = {},
  synonyms: Synonyms = {},
): z.ZodType<Partial<z.output<z.ZodObject<S>>>> {
  const known = Object.keys(shape);
  const schema = z.object(shape).partial() as z.ZodType<Partial<z.output<z.ZodObject<S>>>>;
  return z.preprocess((value, context) => {
    const refuse = (message: string, ...path: string[]): void => context.addIssue({ code: "custom", message, path });
    if (!isPlainObject(value)) return refuse(`Expected the fields of ${what} (${known.join(", ")}); ${got(value)}.`);
    const result: Record<string, unknown> = {};
    for (const [written, item] of Object.entries(value)) {
      const key = spelt(written, known);
      const stray = spelt(written, Object.keys(elsewhere));
      if (key !== undefined && Object.hasOwn(result, key)) refuse(`${key} is given twice.`, written);
      else if (key !== undefined) result[key] = item;
      else if (stray !== undefined)
        refuse(`${stray} is not a field of ${what}. It belongs ${elsewhere[stray]}.`, written);
      else {
        const other = spelt(written, Object.keys(synonyms));
        const ours = other === undefined ? {} : { [written]: synonyms[other] };
        refuse(unknownChoice("key", written.slice(0, 80), known, { synonyms: ours }).message, written);
      }
    }
    return result;
  }, schema);
}
