import { propertyIds } from "./cell.ts";
import type { Sweep } from "./summary.ts";

const FIELDS = ["verdict", "complete", "stoppedBy", "states", "transitions", "depth", "error"] as const;

/** One row for each cell, under a row of names. */
export function sweepCsv({ cells }: Sweep): string {
  const params = Object.keys(cells[0].params);
  const ids = propertyIds(cells);
  const head = [
    ...params.map((name) => `params.${name}`),
    "faults",
    ...FIELDS,
    ...ids.flatMap((id) => [`${id}.verdict`, `${id}.steps`]),
  ];
  const rows = cells.map((cell) => [
    ...params.map((name) => cell.params[name]),
    cell.faults.join("+"),
    ...FIELDS.map((field) => cell[field]),
    ...ids.flatMap((id) => {
      const property = cell.properties.find((one) => one.id === id);
      return [property?.verdict, property?.steps];
    }),
  ]);
  return [head, ...rows].map((row) => row.map(fieldOf).join(",")).join("\n");
}

/** Text that a spreadsheet would run as a formula gets an apostrophe first. */
function fieldOf(value: string | number | boolean | undefined): string {
  if (typeof value !== "string") return String(value ?? "");
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
