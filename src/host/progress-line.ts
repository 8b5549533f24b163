// The one line of stderr that says how long work is going. A terminal redraws it, and a log gets a line each time.

export const CLEAR_LINE = "\r\u001b[2K";
/** A line that wrapped could not be cleared, so the terminal is told to cut it short. */
const [NO_WRAP, WRAP] = ["\u001b[?7l", "\u001b[?7h"];

export function canRedraw(): boolean {
  return process.stderr.isTTY === true && process.env.TERM !== "dumb";
}

export function showProgress(line: string): void {
  process.stderr.write(canRedraw() ? CLEAR_LINE + NO_WRAP + line + WRAP : `${line}\n`);
}

/** Takes the line away, and leaves any `text` in its place for good. */
export function replaceProgress(text = ""): void {
  if (canRedraw()) process.stderr.write(CLEAR_LINE);
  if (text) process.stderr.write(`${text}\n`);
}
