// A session as text.
import { describeChanges } from "../../base/compare.ts";
import { showFields } from "../../base/show.ts";
import { counted, printable, type Style } from "../../base/text.ts";
import { paragraphs, renderColumns, wrap } from "../../formats/text/layout.ts";
import type { Session } from "../../tools/session/session.ts";
import type { PropertyStatus } from "../../tools/session/status.ts";
import { OUTSIDE, STATUS_WORDS, sentenceFor } from "../../tools/session/words.ts";

/** Where text goes. */
export interface Screen {
  readonly style: Style;
  readonly columns: number;
}

const MARGIN = 14;

/** How much is shown of a state: all of it, what the last step changed, or nothing. */
export type Detail = "state" | "changes" | "none";

/** The last step, the state and each property's status. */
export function renderSession(session: Session, { style, columns }: Screen, detail: Detail): string {
  const { position, state, properties } = session;
  const row = (name: string, parts: readonly string[], gap?: string): string =>
    style.dim(`  ${name}`.padEnd(MARGIN)) + wrap(parts, columns - MARGIN, gap).join(`\n${" ".repeat(MARGIN)}`);
  const last = session.timeline[position - 1];
  const step = last && `${style.cyan(printable(last.label))}  ${printable(last.text ?? "")}`.trimEnd();
  const lights = properties.map((status) => light(status, style));
  const broken = properties.filter(({ status }) => status === "violated");
  return paragraphs([
    last ? `${style.bold(`step ${position}`)}  ${step}` : style.bold("start"),
    last && detail !== "none" && row("changed", describeChanges(session.undo().state, last.state).map(printable)),
    detail === "state" && row("state", showFields(state).map(printable)),
    lights.length > 0 && row("properties", lights, "  "),
    ...broken.map(({ id, explanation }) => style.red(printable(`  ✗ ${id} is violated: ${explanation}`))),
  ]);
}

/** The enabled actions, numbered. */
export function renderMoves({ moves, state, setup }: Session, { style }: Screen): string {
  if (setup.stepper.isOutside?.(state)) return style.dim(`  ${OUTSIDE}`);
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
  return wrap(text.split(" "), Math.min(columns, 88), " ").join("\n");
}

function light({ id, status }: PropertyStatus, style: Style): string {
  const paint = { intact: style.green, met: style.green, pending: style.dim, violated: style.red }[status];
  return `${paint(STATUS_WORDS[status].mark)} ${printable(id)}`;
}
