import { type Diagram, ENDS } from "./diagram.ts";

/** Mermaid's default `maxTextSize`, less room for the end of the line. */
const MOST_CHARACTERS = 49_990;

/** The fullest text that Mermaid will draw. `draw` shows this many steps from each end of a trace. */
export function fitMermaid(draw: (ends: number) => string, ends = ENDS): string {
  const text = draw(ends);
  if (text.length <= MOST_CHARACTERS || ends <= 1) return text;
  // Fewer ends may mean both fewer boxes and shorter ones.
  return fitMermaid(draw, Math.max(1, Math.floor(ends * Math.sqrt(MOST_CHARACTERS / text.length))));
}

/** A picture as a Mermaid flowchart. */
export function renderMermaid({ title, boxes, arrows }: Diagram): string {
  const marked = boxes.filter((box) => box.marked).map(({ id }) => id);
  const lines = [
    `%% ${title.replace(/[%{}]/g, "")}`,
    ...boxes.map(({ id, lines }) => `${id}("${lines.map(escaped).join("<br>") || " "}")`),
    ...arrows.map(({ from, to, label, dashed }) => `${from} ${dashed ? "-.->" : "-->"}|"${escaped(label)}"| ${to}`),
    ...(marked.length > 0 ? ["classDef broken stroke:#c62828,stroke-width:2px", `class ${marked} broken`] : []),
  ];
  return ["flowchart TD", ...lines.map((line) => `  ${line}`)].join("\n");
}

/** Mermaid reads HTML, Markdown, directives and icon names inside a label, so only harmless characters stay as such. */
function escaped(text: string): string {
  const entity = (character: string): string => `#${character.codePointAt(0)};`;
  // Mermaid 11 finds `$$`, `\n` and `:fa-` even when they are escaped, so an invisible joiner parts them.
  const parted = text.replace(/\$(?=\$)|\\(?=n)|:(?=fa-)/g, "$&\u2060");
  // A leading "1." would be read as a Markdown list, and a line with "direction LR" anywhere in it as a setting.
  return parted.replace(/[^\p{L}\p{N} ,()→−…]|(?<=direction) (?= *[A-Z]{2})/gu, entity);
}
