// A session as text.
import { stripVTControlCharacters } from "node:util";
import { describeChanges } from "../../base/compare.ts";
import { showFields } from "../../base/show.ts";
import { counted, printable, type Style } from "../../base/text.ts";
import { renderColumns } from "../../formats/text/table.ts";
import type { Session } from "../../tools/session/session.ts";
import type { PropertyStatus } from "../../tools/session/status.ts";
import { STATUS_WORDS, sentenceFor } from "../../tools/session/words.ts";

/** Where text goes. */
export interface Screen {
  readonly style: Style;
  readonly columns: number;
}

const MARGIN = 12;

/** The last step, the state and each property's status. `isBrief` leaves out the state. */
export function renderSession(session: Session, { style, columns }: Screen, isBrief: boolean): string {
  const { position, state, properties } = session;
  const row = (name: string, parts: readonly string[], gap: string): string =>
    style.dim(`  ${name}`.padEnd(MARGIN + 2)) +
    flow(parts, gap, columns - MARGIN - 2).join(`\n${" ".repeat(MARGIN + 2)}`);
  const before = position === 0 ? undefined : session.undo().state;
  const last = session.timeline[position - 1];
  const lines = last
    ? [
        `${style.bold(`step ${position}`)}  ${style.cyan(printable(last.label))}  ${printable(last.text ?? "")}`.trimEnd(),
      ]
    : [style.bold("start")];
  if (last) lines.push(row("changed", describeChanges(before, last.state).map(printable), " · "));
  if (!isBrief) lines.push(row("state", showFields(state).map(printable), " · "));
  if (properties.length > 0)
    lines.push(
      row(
        "properties",
        properties.map((status) => light(status, style)),
        "  ",
      ),
    );
  for (const { id, status, explanation } of properties) {
    if (status === "violated") lines.push(style.red(printable(`  ✗ ${id} is violated: ${explanation}`)));
  }
  return lines.join("\n");
}

/** The enabled actions, numbered. */
export function renderMoves({ moves, state }: Session, { style }: Screen): string {
  if (moves.length === 0) return style.dim("  No action is enabled.");
  const rows = moves.map((move, index) => [
    style.dim(String(index + 1)),
    style.cyan(printable(move.label)),
    printable(sentenceFor(state, move)),
  ]);
  return `${style.dim("  enabled")}\n${renderColumns(rows, "    ")}`;
}

export function renderBranches({ branches, branch }: Session): string {
  const rows = branches.map((labels, index) => [
    index === branch ? "*" : " ",
    String(index + 1),
    counted(labels.length, "step"),
    printable(labels.join(" → ")),
  ]);
  return renderColumns(rows);
}

export function renderFaults({ faults, setup }: Session): string {
  const known = Object.entries(setup.family.faults ?? {});
  if (known.length === 0) return "This model has no faults.";
  return renderColumns(
    known.map(([name, about]) => [faults.includes(name) ? "on" : "off", name, about].map(printable)),
  );
}

/** Prose, wrapped to a width that is easy to read. */
export function paragraph(text: string, { columns }: Screen): string {
  return flow(text.split(" "), " ", Math.min(columns, 88)).join("\n");
}

function light({ id, status }: PropertyStatus, style: Style): string {
  const paint = { intact: style.green, met: style.green, pending: style.dim, violated: style.red }[status];
  return `${paint(STATUS_WORDS[status].mark)} ${printable(id)}`;
}

function flow(parts: readonly string[], gap: string, width: number): string[] {
  const lines: string[] = [];
  for (const part of parts) {
    const joined = `${lines.at(-1)}${gap}${part}`;
    if (lines.length > 0 && stripVTControlCharacters(joined).length <= width) lines[lines.length - 1] = joined;
    else lines.push(part);
  }
  return lines;
}
