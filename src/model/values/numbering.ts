// Every value of a schema has a number, from 0 up to their count. Parts are digits, the first the most significant.
import type { Shape, ShapeOf } from "../shape.ts";
import { copiesIn, type MemberCopies, tagOf } from "./collections.ts";

export interface ValueNumbering {
  /** Past 2^53 it is inexact, and the rest is of no use. */
  readonly count: number;
  /** -1 if the value does not fit. */
  numberOf(value: unknown): number;
  /** A fresh value. */
  valueAt(number: number): unknown;
}

export type Collector = (shape: ShapeOf<"collection">, members: Iterable<MemberCopies>) => object;

export function numberingOf(shape: Shape, collect: Collector): ValueNumbering {
  const inner = (of: Shape): ValueNumbering => numberingOf(of, collect);
  switch (shape.kind) {
    case "bool":
      return listed([false, true]);
    case "enum":
      return listed(shape.values);
    case "int": {
      const { min, max } = shape;
      const fits = (value: unknown): value is number => Number.isInteger(value) && Number(value) >= min;
      return {
        count: max - min + 1,
        numberOf: (value) => (fits(value) && value <= max ? value - min : -1),
        valueAt: (number) => min + number,
      };
    }
    case "optional":
      return oneOf([listed([null]), inner(shape.of)], (value) => Number(value !== null));
    case "union": {
      const tags = shape.cases.map(([tag]): unknown => tag);
      const cases = shape.cases.map(([, of]) => inner(of));
      return oneOf(cases, (value) => tags.indexOf(tagOf(value)));
    }
    case "struct":
      return allOf(
        shape.fields.map(([, of]) => inner(of)),
        shape.fields.map(([name]) => name),
      );
    case "tuple":
      return allOf(shape.items.map(inner));
    case "array":
      return allOf(new Array(shape.length).fill(inner(shape.of)));
    case "list": {
      const item = inner(shape.of);
      const byLength = Array.from({ length: shape.length + 1 }, (_, length) => allOf(new Array(length).fill(item)));
      return oneOf(byLength, (value) => (Array.isArray(value) ? value.length : -1));
    }
    case "set":
      return subsetsOf(listed(shape.members), 1, false, (members) => new Set(members.map(([member]) => member)));
    case "collection":
      return subsetsOf(inner(shape.of), shape.maxCopies, shape.form === "bag", (members) => collect(shape, members));
  }
}

function listed(values: readonly unknown[]): ValueNumbering {
  const numbers = new Map(values.map((value, number) => [value, number]));
  return { count: values.length, numberOf: (value) => numbers.get(value) ?? -1, valueAt: (number) => values[number] };
}

function oneOf(cases: readonly ValueNumbering[], caseOf: (value: unknown) => number): ValueNumbering {
  const starts = [0];
  for (const { count } of cases) starts.push(starts[starts.length - 1] + count);
  return {
    count: starts[cases.length],
    numberOf(value) {
      const which = caseOf(value);
      const number = cases[which]?.numberOf(value) ?? -1;
      return number < 0 ? -1 : starts[which] + number;
    },
    valueAt(number) {
      const which = starts.findLastIndex((start) => start <= number);
      return cases[which].valueAt(number - starts[which]);
    },
  };
}

/** An object with these names, or else an array. */
function allOf(parts: readonly ValueNumbering[], names?: readonly string[]): ValueNumbering {
  return {
    count: parts.reduce((product, { count }) => product * count, 1),
    numberOf(value) {
      if (typeof value !== "object" || value === null || Array.isArray(value) === (names !== undefined)) return -1;
      if (Object.keys(value).length !== parts.length) return -1;
      let number = 0;
      for (let at = 0; at < parts.length; at++) {
        const digit = parts[at].numberOf((value as Record<string, unknown>)[names ? names[at] : at]);
        if (digit < 0) return -1;
        number = number * parts[at].count + digit;
      }
      return number;
    },
    valueAt(number) {
      const values = new Array<unknown>(parts.length);
      for (let at = parts.length - 1, rest = number; at >= 0; rest = Math.floor(rest / parts[at--].count)) {
        values[at] = parts[at].valueAt(rest % parts[at].count);
      }
      return names ? Object.fromEntries(names.map((name, at) => [name, values[at]])) : values;
    },
  };
}

/** Here the first member is the least significant digit, so that the empty set comes first and then its own. */
function subsetsOf(
  of: ValueNumbering,
  maxCopies: number,
  addsUp: boolean,
  make: (members: MemberCopies[]) => object,
): ValueNumbering {
  const base = maxCopies + 1;
  return {
    count: base ** of.count,
    numberOf(value) {
      const digits = new Map<number, number>();
      for (const [member, copies] of copiesIn(value) ?? [[undefined, 1]]) {
        const place = of.numberOf(member);
        digits.set(place, addsUp ? (digits.get(place) ?? 0) + copies : 1);
      }
      const fits = [...digits].every(([place, copies]) => place >= 0 && copies <= maxCopies);
      return fits ? [...digits].reduce((sum, [place, copies]) => sum + copies * base ** place, 0) : -1;
    },
    valueAt(number) {
      const members: MemberCopies[] = [];
      for (let place = 0, rest = number; rest > 0; place++, rest = Math.floor(rest / base)) {
        if (rest % base > 0) members.push([of.valueAt(place), rest % base]);
      }
      return make(members);
    },
  };
}
