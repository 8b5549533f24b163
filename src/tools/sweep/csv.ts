import { stringify } from "csv-stringify/sync";
import { printableLines } from "../../base/text.ts";
import { propertyIds } from "./cell.ts";
import type { Sweep } from "./summary.ts";

const FIELDS = ["verdict", "complete", "stoppedBy", "states", "transitions", "depth", "error"] as const;

/** One row for each cell, under a row of names. Text that a spreadsheet would run as a formula gets an apostrophe. */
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
  const cast = { boolean: String, string: printableLines };
  return stringify([head, ...rows], { cast, escape_formulas: true, eof: false });
}
