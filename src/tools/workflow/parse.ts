// From the text of a YAML or JSON file to a workflow. It needs nothing from Node.
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, Lexer, LineCounter, parseDocument, visit } from "yaml";
import type { Workflow } from "../../../models/workflow/workflow.ts";
import { messageOf, RmcError } from "../../base/errors.ts";
import { normalizeWorkflow } from "./normalize.ts";
import type { FieldPath, Locate } from "./problems.ts";
import { folded } from "./values.ts";

const MOST_VALUES = 50_000;
const MOST_NESTING = 32;
/** What comes along when text is copied from a chat or from code, and what the parser has no clear words for. */
const PASTED = /^[ \t]*(?:(```)|\/[/*])/m;
/** A string, or else a `${…}` that stands for a whole JSON value, as a template writes a number. */
const BARE_PLACEHOLDER = /"(?:[^"\\\n]|\\.)*"?|\$\{[^}"\n]{0,200}\}(?=[ \t]*[,}\]\n])/g;

/** Reads the text of a workflow file. `file` names it in errors, and names a workflow that has no `name`. */
export function parseWorkflow(text: string, file = "workflow"): Workflow {
  const { data, locate } = parseData(text, file, NEEDS_STEPS);
  return normalizeWorkflow(data, locate, nameOfFile(file));
}

export const NEEDS_STEPS = "A workflow needs steps; rmc init writes one to start from.";

export function nameOfFile(file: string): string | undefined {
  return file.replace(/^.*[\\/]|(\.asl)?\.(ya?ml|json)$/gi, "") || undefined;
}

/** The data in a file, and a way to find the line of any part of it. */
export function parseData(text: string, file: string, ifEmpty: string): { data: unknown; locate: Locate } {
  const isJson = /^\s*\{/.test(text);
  const source = text
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n")
    .replaceAll("\u00a0", " ")
    .replace(BARE_PLACEHOLDER, (found) => (isJson && found.startsWith("$") ? `"${found}"` : found));
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${file}, line ${Math.max(1, lineCounter.linePos(offset).line)}`;
  const refuse = (offset: number, message: string): RmcError =>
    new RmcError("bad-workflow", `${at(offset)}: ${message}`);

  refuseDeepBrackets(source, file);
  // The parser's own check for repeated keys takes quadratic time.
  const document = parseDocument(source, {
    lineCounter,
    merge: true,
    prettyErrors: false,
    uniqueKeys: false,
    logLevel: "error",
  });
  // A state machine may have CloudFormation's tags, such as !Sub, on values that decide nothing.
  const isTemplate = ["StartAt", "Resources"].some((key) => isMap(document.contents) && document.has(key));
  const [error] = [
    ...document.errors,
    ...document.warnings.filter(({ code }) => !isTemplate || code !== "TAG_RESOLVE_FAILED"),
  ];
  if (error?.code === "MULTIPLE_DOCS") throw refuse(error.pos[0], "A second document starts here; a file holds one.");
  if (error) {
    const pasted = PASTED.exec(source);
    if (pasted?.[1]) throw refuse(pasted.index, "This is a Markdown fence. Remove the lines that start with ```.");
    if (pasted) throw refuse(pasted.index, "Neither YAML nor JSON has this kind of comment. Start it with #.");
    throw refuse(error.pos[0], `This is not valid YAML or JSON: ${error.message}.`);
  }
  const { contents } = document;
  if (contents === null || (isScalar(contents) && contents.value === null)) {
    throw refuse(0, `The file is empty. ${ifEmpty}`);
  }
  checkNodes(document, refuse);
  try {
    return { data: document.toJS({ maxAliasCount: -1 }), locate: (path) => at(offsetOf(document, path)) };
  } catch (thrown) {
    throw refuse(0, `This is not valid YAML: ${messageOf(thrown)}.`);
  }
}

/** The parser recurses, so depth is checked on the tokens first. */
function refuseDeepBrackets(source: string, file: string): void {
  let [brackets, dashes, line] = [0, 0, 1];
  for (const token of new Lexer().lex(source)) {
    if (token === "[" || token === "{") brackets++;
    else if (token === "]" || token === "}") brackets--;
    else if (token === "-" || token === "?") dashes++;
    else if (token.includes("\n")) [dashes, line] = [0, line + token.split("\n").length - 1];
    if (brackets + dashes <= MOST_NESTING) continue;
    throw new RmcError("bad-workflow", `${file}, line ${line}: This nests deeper than the limit of ${MOST_NESTING}.`);
  }
}

/** Refuses repeated keys, and aliases that lead nowhere, to themselves, or to too much. Nothing is expanded to tell. */
function checkNodes(document: Document, refuse: (offset: number, message: string) => RmcError): void {
  const anchors = new Map<string, number>();
  let aliases = 0;
  const sizeOf = (node: unknown): number => {
    if (!isNode(node)) return 0;
    const offset = node.range?.[0] ?? 0;
    if (isAlias(node)) {
      const size = anchors.get(node.source);
      if (size === undefined) throw refuse(offset, `The alias *${node.source} has no finished anchor before it.`);
      if (++aliases > MOST_VALUES / 50)
        throw refuse(offset, `There are more than the limit of ${aliases - 1} aliases.`);
      return size;
    }
    if (node.anchor) anchors.delete(node.anchor);
    const parts = isMap(node) ? node.items.flatMap(({ key, value }) => [key, value]) : isSeq(node) ? node.items : [];
    const size = parts.reduce<number>((sum, part) => sum + sizeOf(part), 1);
    if (size > MOST_VALUES)
      throw refuse(offset, `With aliases expanded, this passes the limit of ${MOST_VALUES} values.`);
    if (node.anchor) anchors.set(node.anchor, size);
    return size;
  };
  sizeOf(document.contents);

  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) throw refuse(key.range?.[0] ?? 0, `${String(key.value)} is given twice.`);
        seen.add(key.value);
      }
    },
    // An id such as 007 or 1.10 is a name, and must not be read as 7 or 1.1.
    Scalar(_, node) {
      if (typeof node.value === "number" && node.source !== String(node.value)) node.value = node.source;
    },
  });
}

/** Where the value at `path` is written, or else the nearest value around it. */
function offsetOf(document: Document, path: FieldPath): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    const entry = entryOf(document, node, key);
    if (!entry) break;
    if (isNode(entry.key)) offset = entry.key.range?.[0] ?? offset;
    node = entry.value;
  }
  return offset;
}

function entryOf(document: Document, parent: unknown, key: PropertyKey): { key: unknown; value: unknown } | undefined {
  const node = isAlias(parent) ? parent.resolve(document) : parent;
  if (isSeq(node) && typeof key === "number") return { key: node.items[key], value: node.items[key] };
  if (!isMap(node)) return undefined;
  const named = (same: (name: string) => boolean) =>
    node.items.find((pair) => isScalar(pair.key) && same(pair.key.source ?? ""));
  const own = named((name) => name === key) ?? named((name) => folded(name) === folded(String(key)));
  const merged = named((name) => name === "<<")?.value;
  return own ?? (isSeq(merged) ? merged.items : [merged]).map((map) => entryOf(document, map, key)).find(Boolean);
}
