import picocolors from "picocolors";
import { hidePasswords } from "../base/passwords.ts";
import { printable, type Style } from "../base/text.ts";
import { jsonOf } from "../base/values.ts";
import { beginPrinting } from "./watch.ts";

/** Colour for a terminal, none for a pipe. NO_COLOR turns it off, and FORCE_COLOR on. */
export function styleFor(stream: NodeJS.WriteStream): Style {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const wanted = FORCE_COLOR ? !["0", "false"].includes(FORCE_COLOR) : stream.isTTY === true && TERM !== "dumb";
  return picocolors.createColors(wanted && !NO_COLOR);
}

/** Writes a result to stdout. */
export function print(text: string): void {
  beginPrinting();
  process.stdout.write(`${text}\n`);
}

/** Writes a result to stdout as JSON. */
export function printJson(value: unknown): void {
  print(JSON.stringify(jsonOf(value), null, 2));
}

/** Writes an error to stderr, without any password that the command was given. */
export function printError(message: string): void {
  const settings = Object.entries(process.env).flatMap(([name, value = ""]) =>
    name.startsWith("RMC_") ? [value] : [],
  );
  const text = hidePasswords(message, [...process.argv, ...settings])
    .split("\n")
    .map(printable)
    .join("\n");
  process.stderr.write(`${styleFor(process.stderr).red("error:")} ${text}\n`);
}
