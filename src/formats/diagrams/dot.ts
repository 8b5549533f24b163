import type { Diagram } from "./diagram.ts";

const MARKED = 'color="#c62828", penwidth=2';

/** A picture in Graphviz's language. An initial state has a double border. */
export function renderDot({ title, boxes, arrows }: Diagram): string {
  const options = (...parts: (string | false | undefined)[]): string => `[${parts.filter(Boolean).join(", ")}];`;
  const nodes = boxes.map(({ id, lines, initial, marked }) => {
    const label = `label="${lines.map((line) => `${escaped(line)}\\l`).join("")}"`;
    return `${id} ${options(label, initial && "peripheries=2", marked && MARKED)}`;
  });
  const edges = arrows.map(
    ({ from, to, label, dashed, marked }) =>
      `${from} -> ${to} ${options(`label=" ${escaped(label)}"`, dashed && "style=dashed", marked && MARKED)}`,
  );
  const settings = [
    `graph [label="${escaped(title)}", labelloc=t, fontname="Helvetica"];`,
    'node [shape=box, style=rounded, fontname="Helvetica", fontsize=11];',
    'edge [fontname="Helvetica", fontsize=11];',
  ];
  return ["digraph rmc {", ...[...settings, ...nodes, ...edges].map((line) => `  ${line}`), "}"].join("\n");
}

/** Graphviz reads backslash escapes and HTML entities inside a quoted label. */
function escaped(text: string): string {
  return text.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;");
}
