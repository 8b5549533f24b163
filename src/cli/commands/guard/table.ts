import { printable } from "../../../base/text.ts";
import { renderColumns } from "../../../formats/text/layout.ts";
import { print, styleFor } from "../../terminal.ts";

/** Prints rows whose first cell is a status, under a header. */
export function printStatuses(header: readonly string[], rows: readonly (readonly string[])[]): void {
  const { bold, dim, yellow, red } = styleFor(process.stdout);
  const colours: Record<string, typeof dim> = { running: dim, retryable: yellow, recoverable: yellow, "in-doubt": red };
  const body = rows.map(([status, ...rest]) => [colours[status]?.(status) ?? status, ...rest.map(printable)]);
  print(renderColumns([header.map(bold), ...body], ""));
}
