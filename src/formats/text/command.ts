// Commands for the user to paste into sh, bash or zsh. They are safe to print as they are.
import { printable } from "../../base/text.ts";

/** Flags as commander names them: `maxStates: 5` is `--max-states 5`, `cache: false` is `--no-cache`, a list repeats. */
export type FlagValues = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

/** `words` are the name of the command and its files. `rest` comes after `--`. */
export function commandLine(words: readonly string[], flags: FlagValues = {}, rest: readonly string[] = []): string {
  const operands = words.map((word) => (word.startsWith("-") ? `./${word}` : word));
  const options = Object.entries(flags).flatMap(([key, given = []]) => {
    const name = key.replace(/[A-Z]/g, "-$&").toLowerCase();
    if (typeof given === "boolean") return given ? `--${name}` : `--no-${name}`;
    const values = [given].flat().map(String);
    return values.flatMap((value) => (value.startsWith("-") ? `--${name}=${value}` : [`--${name}`, value]));
  });
  return ["rmc", ...operands, ...options, ...(rest.length > 0 ? ["--", ...rest] : [])].map(shellWord).join(" ");
}

/** One word of a command. `printf` spells what a terminal must not be sent, since not every sh has `$'…'`. */
export function shellWord(word: string): string {
  // zsh expands a leading `=`.
  if (/^(?!=)[\w@%+=:,./-]+$/.test(word)) return word;
  if (printable(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  const spelt = word.replace(/^-|[^\w .,:=/-]/gu, (character) =>
    Array.from(new TextEncoder().encode(character), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join(""),
  );
  return `"$(printf '${spelt}')"`;
}
