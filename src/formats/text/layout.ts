// Lays text out by the room that it takes on a terminal: two columns for a wide character, and none for a colour code.
import widthOf from "fast-string-width";

export function widest(texts: readonly string[]): number {
  return texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);
}

export function padded(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - widthOf(text)));
}

/** Rows as aligned columns. */
export function renderColumns(rows: readonly (readonly string[])[], indent = "  "): string {
  const widths = (rows[0] ?? []).map((_, column) => widest(rows.map((row) => row[column] ?? "")));
  return rows.map((row) => (indent + row.map((cell, at) => padded(cell, widths[at])).join("  ")).trimEnd()).join("\n");
}

/** Joins parts into lines of at most `columns`, breaking only between parts. */
export function wrap(parts: readonly string[], columns: number, gap = " · "): string[] {
  const lines: string[] = [];
  for (const part of parts) {
    const joined = `${lines.at(-1)}${gap}${part}`;
    if (lines.length > 0 && widthOf(joined) <= columns) lines[lines.length - 1] = joined;
    else lines.push(part);
  }
  return lines;
}

/** A line or more of text. One that is empty, false or missing is left out. */
type Block = string | false | undefined;

/** Sets blank lines between sections. A section that is an array has a line for each item. */
export function paragraphs(...sections: (Block | readonly Block[])[]): string {
  const texts = sections.map((section) => [section].flat().filter(Boolean).join("\n"));
  return texts.filter(Boolean).join("\n\n");
}
