import { printable, type Style } from "../../../base/text.ts";

/** Rows whose first cell is a status, under a header. */
export function table(header: readonly string[], rows: readonly (readonly string[])[], style: Style): string {
  const colours: Record<string, Style["dim"] | undefined> = {
    running: style.dim,
    retryable: style.yellow,
    recoverable: style.yellow,
    "in-doubt": style.red,
  };
  const cells = [header, ...rows].map((row) => row.map(printable));
  const widths = header.map((_, column) => cells.reduce((most, row) => Math.max(most, row[column].length), 0));
  const lines = cells.map((row, index) => {
    const [status, ...rest] = row.map((cell, column) => cell.padEnd(widths[column]));
    const line = [colours[row[0]]?.(status) ?? status, ...rest].join("  ").trimEnd();
    return index === 0 ? style.bold(line) : line;
  });
  return lines.join("\n");
}
