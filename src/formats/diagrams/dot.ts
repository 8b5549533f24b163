import type { Arrow, Box, Diagram } from "./diagram.ts";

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
    ...quickerLayout(boxes, arrows),
  ];
  return ["digraph rmc {", ...[...settings, ...nodes, ...edges].map((line) => `  ${line}`), "}"].join("\n");
}

/** The best layout of a few hundred arrows takes minutes if they form many cycles, and of thousands, hours. */
function quickerLayout(boxes: readonly Box[], arrows: readonly Arrow[]): string[] {
  if (new Set(arrows.map(({ from, to }) => from + to)).size > 2500) return ["graph [layout=neato, overlap=scale];"];
  const places = new Map(boxes.map(({ id }, place) => [id, place]));
  const backward = arrows.filter(({ from, to }) => Number(places.get(to)) < Number(places.get(from)));
  const isTangled = arrows.length > 1000 || (arrows.length > 200 && backward.length > arrows.length / 4);
  return isTangled ? ["graph [nslimit=1, nslimit1=1, mclimit=0.1, splines=line];"] : [];
}

/** Graphviz reads backslash escapes and HTML entities inside a quoted label. */
function escaped(text: string): string {
  return text.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;");
}
