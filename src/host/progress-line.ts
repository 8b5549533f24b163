// The one line of stderr that says how long work is going. A terminal redraws it, and a log gets a line each time.
import { wrap } from "../formats/text/layout.ts";

export const CLEAR_LINE = "\r\u001b[2K";
/** A line that wrapped could not be cleared, so the terminal is told to cut it short. */
const [NO_WRAP, WRAP] = ["\u001b[?7l", "\u001b[?7h"];

export function canRedraw(): boolean {
  return process.stderr.isTTY === true && process.env.TERM !== "dumb";
}

/** A narrow terminal leaves out the last parts. */
export function showProgress(parts: readonly string[], paint: (line: string) => string = String): void {
  const [line] = wrap(parts, canRedraw() ? (process.stderr.columns || 80) - 1 : Infinity);
  process.stderr.write(canRedraw() ? CLEAR_LINE + NO_WRAP + paint(line) + WRAP : `${line}\n`);
}

/** Takes the line away, and leaves any `text` in its place for good. */
export function replaceProgress(text = ""): void {
  if (canRedraw()) process.stderr.write(CLEAR_LINE);
  if (text) process.stderr.write(`${text}\n`);
}
