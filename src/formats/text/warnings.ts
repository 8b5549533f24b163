import { counted, printable, type Style } from "../../base/text.ts";

/** One line for each warning. */
export function renderWarnings(warnings: readonly string[], style: Style): string {
  return warnings.map((warning) => `${style.yellow("warning:")} ${printable(warning)}`).join("\n");
}

/** A verdict's sentence with the count of its warnings, as in "Holds, with 2 warnings." */
export function withWarnings(sentence: string, warnings: readonly string[]): string {
  if (warnings.length === 0) return sentence;
  const count = `, with ${counted(warnings.length, "warning")}`;
  // The list of what is violated stays next to its word, where people and scripts look for it.
  return sentence.replace(sentence.startsWith("Violated") ? /\.?$/ : /[:.]|$/, (mark) => count + (mark || "."));
}
