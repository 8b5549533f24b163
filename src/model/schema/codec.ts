import { recentCache } from "../../base/recent.ts";
import type { Shape } from "../shape.ts";
import { type Cell, type FieldLayout, type Layout, layOut, layOutStep, maskOf, stepShapeOf } from "./layout.ts";
import type { Slots } from "./slots.ts";

/** Converts between a state and its packed words. */
export interface Codec extends Layout {
  /** Writes a state at `words[at]`. Gives false, and writes nothing, if the state does not fit the schema. */
  readonly pack: (state: unknown, words: Int32Array, at: number) => boolean;
  /** A second `pack`, for states that hold proxies or other stand-ins. Meeting those would slow the first for good. */
  readonly packUnusual: Codec["pack"];
  /** A fresh state that shares nothing with any other. */
  readonly unpack: (words: Int32Array, at: number) => object;
  /** Whether `state` has all the values of `sound`, which fits the schema. It is quick, and overlooks added fields. */
  readonly matches: (state: unknown, sound: object) => boolean;
}

const cached = recentCache<(slots: Slots) => Codec>(64);
/** V8's time to optimise a function grows with the square of its branches: 15 s for one that packs 1,000 values. */
const PIECE_CHARS = 6000;

export function codecFor(shape: Shape, slots: Slots): Codec {
  const spare = slots.words;
  return cached(`${spare} ${JSON.stringify(shape)}`, () => {
    const layout = layOut(shape);
    return compile(shape, { ...layout, width: layout.width + spare });
  })(slots);
}

/** The codec of the steps between states of a shape. */
export function stepCodecFor(shape: Shape, slots: Slots): Codec {
  const spare = slots.words;
  return cached(`step ${spare} ${JSON.stringify(shape)}`, () => compile(stepShapeOf(shape), layOutStep(shape, spare)))(
    slots,
  );
}

/**
 * Generates straight-line code for one schema, which is many times faster than walking the schema for each state.
 * Names and values reach the source only through `JSON.stringify`.
 */
function compile(shape: Shape, layout: Layout): (slots: Slots) => Codec {
  const source = new Source();
  const hasSlots = layout.collections.length > 0;
  const words = Array.from({ length: layout.width }, (_, word) => word);
  const pack = `(state, words, at) => {
    let ${words.map((word) => `w${word} = 0`).join(", ")}, n = 0;
    ${hasSlots ? "spare.fill(0);" : ""}
    ${source.pack(layout.root, "state", 0)}
    ${words.map((word) => `words[at + ${word}] = w${word}${hasSlots ? ` | spare[${word}]` : ""};`).join(" ")}
    return true;
  }`;
  const unpack = `(words, at) => {
    const ${words.map((word) => `w${word} = words[at + ${word}]`).join(", ")};
    return ${source.unpack(layout.root)};
  }`;
  const matches = `(state, sound) => { ${matching(shape, "state", "sound", 0)} return true; }`;
  const functions = `{ pack: ${pack}, packUnusual: ${pack}, unpack: ${unpack}, matches: ${matches} }`;
  const make = new Function(
    "tables",
    "setOf",
    "isSameCollection",
    "slots",
    "spare",
    `"use strict"; return ${functions};`,
  );
  const bound = (slots?: Slots): Codec => ({
    ...layout,
    ...make(source.tables, setOf, isSameCollection, slots, slots && new Int32Array(layout.width)),
  });
  if (hasSlots) return bound;
  const codec = bound();
  return () => codec;
}

class Source {
  /** Arrays and maps that the generated code looks values up in. */
  readonly tables: unknown[] = [];

  /** Statements that check the value of `expression` and add its bits to the words. */
  pack(place: FieldLayout, expression: string, depth: number): string {
    const v = `v${depth}`;
    const inner = (part: FieldLayout, of: string): string => this.pack(part, of, depth + 1);
    const block = (misfit: string, body: string): string =>
      `{ const ${v} = ${expression}; if (${misfit}) return false; ${body} }\n`;
    switch (place.kind) {
      case "bool":
        return block(`typeof ${v} !== "boolean"`, put(place.cell, `${v} ? 1 : 0`));
      case "int":
        return block(
          `!Number.isInteger(${v}) || ${v} < ${place.min} || ${v} > ${place.max}`,
          put(place.cell, `${v} - ${place.min}`),
        );
      case "enum":
        return block(`(n = ${this.indexIn(place.values, v)}) < 0`, put(place.cell, "n"));
      case "symmetric":
        return block(`(n = ${this.indexIn(place.values, v)}) < 0`, put(place.cell, "n + 1"));
      case "union": {
        const cases = [...place.cases].map(
          ([tag, fields], at) => `case ${JSON.stringify(tag)}: ${put(place.tag, `${at}`)} ${inner(fields, v)} break;`,
        );
        return block("false", `switch (${v}?.type) { ${cases.join("\n")} default: return false; }`);
      }
      case "collection":
        return block(`!slots.pack(${this.table(place)}, ${v}, spare)`, "");
      case "optional":
        return block("false", `if (${v} !== null) { ${put(place.present, "1")} ${inner(place.of, v)} }`);
      case "struct":
        return block(
          `typeof ${v} !== "object" || ${v} === null || Object.keys(${v}).length !== ${place.fields.size}`,
          inPieces([...place.fields].map(([name, field]) => inner(field, `${v}[${JSON.stringify(name)}]`))),
        );
      case "array":
        return block(
          `${notArray(v)} || ${v}.length !== ${place.items.length}`,
          inPieces(place.items.map((item, index) => inner(item, `${v}[${index}]`))),
        );
      case "list": {
        const length = `length${depth}`;
        const items = place.items.map((item, i) => `if (${length} > ${i}) ${inner(item, `${v}[${i}]`)}`);
        return block(
          `${notArray(v)} || ${v}.length > ${place.items.length}`,
          `const ${length} = ${v}.length; ${put(place.length, length)} ${inPieces(items)}`,
        );
      }
      case "set": {
        const tests = place.parts.flatMap(({ cell, members }) =>
          members.map((member, bit) => `if (set.has(${JSON.stringify(member)})) { n++; ${put(cell, `${1 << bit}`)} }`),
        );
        return block(
          `${v}?.[Symbol.toStringTag] !== "Set" && !Array.isArray(${v})`,
          `const set = Array.isArray(${v}) ? new Set(${v}) : ${v}; n = 0; ${inPieces(tests)} if (n !== set.size) return false;`,
        );
      }
    }
  }

  /** An expression that builds the value from the words. */
  unpack(place: FieldLayout): string {
    switch (place.kind) {
      case "bool":
        return `${get(place.cell)} === 1`;
      case "int":
        return `${get(place.cell)} + ${place.min}`;
      case "enum":
        return `${this.table(place.values)}[${get(place.cell)}]`;
      case "symmetric":
        return `${this.table(place.values)}[${get(place.cell)} - 1]`;
      case "union":
        return `(${[...place.cases.values()].map((each, at) => `${get(place.tag)} === ${at} ? ${this.unpack(each)} : `).join("")}null)`;
      case "collection":
        return `slots.unpack(${this.table(place)}, words, at)`;
      case "optional":
        return `(${get(place.present)} === 0 ? null : ${this.unpack(place.of)})`;
      case "struct":
        return `{ ${[...place.fields].map(([name, field]) => `${JSON.stringify(name)}: ${this.unpack(field)}`)} }`;
      case "array":
        return `[${place.items.map((item) => this.unpack(item))}]`;
      case "list": {
        const pushes = place.items.map((item, i) => `if (n === ${i}) return list; list.push(${this.unpack(item)});`);
        return `((list, n) => { ${pushes.join("\n")} return list; })([], ${get(place.length)})`;
      }
      case "set":
        return `setOf(${this.table(place.parts)}, [${place.parts.map(({ cell }) => get(cell))}])`;
    }
  }

  private indexIn(values: readonly string[], name: string): string {
    if (values.length > 8) return `${this.table(new Map(values.map((value, i) => [value, i])))}.get(${name}) ?? -1`;
    return `${values.map((value, i) => `${name} === ${JSON.stringify(value)} ? ${i} : `).join("")}-1`;
  }

  private table(value: unknown): string {
    return `tables[${this.tables.push(value) - 1}]`;
  }
}

/** Joins statements that may return false. If they are long, each few get a function of their own. */
function inPieces(statements: readonly string[]): string {
  const whole = statements.join("");
  if (whole.length < 2 * PIECE_CHARS) return whole;
  const pieces = [""];
  for (const statement of statements) {
    if (pieces[pieces.length - 1].length > PIECE_CHARS) pieces.push("");
    pieces[pieces.length - 1] += statement;
  }
  return pieces.map((piece) => `if (!(() => { ${piece} return true; })()) return false;`).join("\n");
}

/** Statements that give false unless two expressions have equal values. Only the second surely fits `shape`. */
function matching(shape: Shape, left: string, right: string, depth: number): string {
  const [a, b, i] = [`a${depth}`, `b${depth}`, `i${depth}`];
  const block = (body: string): string =>
    `{ const ${a} = ${left}, ${b} = ${right}; if (typeof ${a} !== "object" || ${a} === null) return false; ${body} }\n`;
  const inner = (of: Shape, key: string): string => matching(of, `${a}[${key}]`, `${b}[${key}]`, depth + 1);
  switch (shape.kind) {
    case "optional":
      return `if (${right} === null) { if (${left} !== null) return false; } else { ${matching(shape.of, left, right, depth)} }`;
    case "struct":
      return block(shape.fields.map(([name, field]) => inner(field, JSON.stringify(name))).join(""));
    case "union":
      return block(
        shape.cases
          .map(([tag, fields]) => `if (${b}.type === ${JSON.stringify(tag)}) ${matching(fields, a, b, depth + 1)}`)
          .join(""),
      );
    case "tuple":
      return block(
        `if (${a}.length !== ${b}.length) return false; ${shape.items.map((of, at) => inner(of, `${at}`)).join("")}`,
      );
    case "collection":
      return block(`if (!isSameCollection(${a}, ${b})) return false;`);
    case "array":
    case "list":
      return block(`if (${a}.length !== ${b}.length) return false;
        for (let ${i} = 0; ${i} < ${b}.length; ${i}++) { ${inner(shape.of, i)} }`);
    case "set":
      return block(`if (${a}?.[Symbol.toStringTag] !== "Set" || ${a}.size !== ${b}.size) return false;
        for (const ${i} of ${b}) if (!${a}.has(${i})) return false;`);
    default:
      return `if (${left} !== ${right}) return false;`;
  }
}

/** Both came from `unpack`, so they have the same objects in the same order unless one was changed. */
function isSameCollection(one: Iterable<unknown> & { size?: number }, sound: Set<unknown>): boolean {
  if (one.size !== sound.size) return false;
  const others = sound[Symbol.iterator]();
  for (const member of one) if (member !== others.next().value) return false;
  return true;
}

/** A write to an index such as -1, 1.5 or null would otherwise vanish without a word. */
function notArray(name: string): string {
  return `!Array.isArray(${name}) || Object.values(${name}).length !== ${name}.length`;
}

function put(cell: Cell, value: string): string {
  return `w${cell.word} |= (${value}) << ${cell.shift};`;
}

function get(cell: Cell): string {
  return `(w${cell.word} >> ${cell.shift} & ${maskOf(cell)})`;
}

/** The set whose members are marked in `masks`, one mask for each part. */
function setOf(parts: readonly { readonly members: readonly unknown[] }[], masks: number[]): Set<unknown> {
  const set = new Set<unknown>();
  parts.forEach(({ members }, part) => {
    for (let bit = 0; bit < members.length; bit++) if ((masks[part] >> bit) & 1) set.add(members[bit]);
  });
  return set;
}
