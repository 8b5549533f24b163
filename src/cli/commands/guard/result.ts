// The result that an operator types for an effect.
import { messageOf, RmcError } from "../../../base/errors.ts";
import { discreetly } from "../../../guard/stores/secrets.ts";

/** In valid JSON: a string, to be passed over, or a number. */
const TOKEN = /"(?:[^"\\]|\\.)*"|(-?\d[\d.eE+-]*)/g;

/** Parses JSON, and refuses a number that JavaScript would change. */
export function parseResult(json: string): unknown {
  let result: unknown;
  try {
    result = JSON.parse(json);
  } catch (error) {
    const reason = discreetly(messageOf(error), "it does not parse");
    throw new RmcError("bad-usage", `--result needs JSON, such as '{"id":"ch_1"}' or '"text"': ${reason}`);
  }
  for (const [, number] of json.matchAll(TOKEN)) {
    if (number === undefined || isKept(number)) continue;
    const message = `--result has the number ${number}, which JavaScript cannot keep exactly. Quote it: "${number}"`;
    throw new RmcError("bad-usage", message);
  }
  return result;
}

function isKept(number: string): boolean {
  const value = Number(number);
  if (/^-?\d+$/.test(number)) return Number.isSafeInteger(value);
  const digitsOf = (text: string): string => text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
  return Number.isFinite(value) && digitsOf(number) === digitsOf(String(value));
}
