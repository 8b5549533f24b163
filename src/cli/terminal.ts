import picocolors from "picocolors";
import { hidePasswords } from "../base/passwords.ts";
import { printableLines, type Style } from "../base/text.ts";
import { jsonOf } from "../base/values.ts";
import { beginPrinting } from "./watch.ts";

const writeResult = process.stdout.write.bind(process.stdout);

/** Colour for a terminal, none for a pipe. NO_COLOR turns it off, and FORCE_COLOR on. */
export function styleFor(stream: NodeJS.WriteStream): Style {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const wanted = FORCE_COLOR ? !["0", "false"].includes(FORCE_COLOR) : stream.isTTY === true && TERM !== "dumb";
  return picocolors.createColors(wanted && !NO_COLOR);
}

/** Writes a result to stdout. */
export function print(text: string): void {
  beginPrinting();
  writeResult(`${text}\n`);
}

/** Leaves stdout to `print`. What anything else writes there, on any thread, goes to stderr. */
export function reserveStdout(): void {
  process.stdout.write = (...args: unknown[]): boolean => {
    Reflect.apply(process.stderr.write, process.stderr, args);
    // Otherwise a worker's output would wait for stdout to drain, which it never would.
    return true;
  };
}

/** Calls back when all that was written has left the process. */
export function onceFlushed(then: () => void): void {
  writeResult("", () => process.stderr.write("", then));
}

/** Writes a result to stdout as JSON. */
export function printJson(value: unknown): void {
  print(JSON.stringify(jsonOf(value), null, 2));
}

/** Writes an error to stderr, without any password that the command was given. */
export function printError(message: string): void {
  const names = Object.keys(process.env).filter((name) => name.startsWith("RMC_"));
  const settings = names.map((name) => process.env[name] ?? "");
  const text = printableLines(hidePasswords(message, [...process.argv, ...settings]));
  process.stderr.write(`${styleFor(process.stderr).red("error:")} ${text}\n`);
}
