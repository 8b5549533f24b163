/** Rows as aligned columns. Cells may hold colour codes, which take no room. */
export function renderColumns(rows: readonly (readonly string[])[], indent = "  "): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => widthOf(row[column] ?? ""))));
  const padded = (cell: string, column: number): string => cell + " ".repeat(widths[column] - widthOf(cell));
  return rows.map((row) => (indent + row.map(padded).join("  ")).trimEnd()).join("\n");
}

function widthOf(cell: string): number {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with the escape character
  return [...cell.replace(/\u001b\[\d+m/g, "")].length;
}
