import { keyOf } from "../../base/compare.ts";
import { nearest } from "../../base/errors.ts";
import { isA } from "../../base/realms.ts";
import { pathTo, show } from "../../base/show.ts";
import type { Shape, ShapeOf } from "../shape.ts";
import { copiesIn, tagOf } from "./collections.ts";

/**
 * Says why a value does not fit its schema, naming the field and the value. Gives nothing if it fits. With `formOnly`,
 * any number, string or length will do, and so will null.
 */
export function misfit(shape: Shape, value: unknown, path = "", formOnly = false): string | undefined {
  if (formOnly && value === null) return undefined;
  const name = path || "the state";
  const expected = (what: string): string => `${name} is ${show(value)}, but must be ${what}`;
  const inner = (of: Shape, part: unknown, key: string | number): string | undefined =>
    misfit(of, part, pathTo(path, key), formOnly);
  switch (shape.kind) {
    case "bool":
      return typeof value === "boolean" ? undefined : expected("true or false");
    case "int": {
      const isInRange = formOnly || ((value as number) >= shape.min && (value as number) <= shape.max);
      return Number.isInteger(value) && isInRange
        ? undefined
        : expected(`a whole number from ${shape.min} to ${shape.max}`);
    }
    case "enum": {
      const fits = formOnly ? typeof value === "string" : shape.values.includes(value as string);
      return fits ? undefined : expected(`one of ${show(shape.values)}`);
    }
    case "optional":
      if (value === undefined) return expected("null when it is absent");
      return value === null ? undefined : misfit(shape.of, value, path, formOnly);
    case "union": {
      const tags = shape.cases.map(([tag]) => tag);
      if (typeof value !== "object" || value === null) return expected(`an object whose type is one of ${show(tags)}`);
      const chosen = shape.cases.find(([tag]) => tag === tagOf(value));
      if (chosen) return misfit(chosen[1], value, path, formOnly);
      return `${pathTo(path, "type")} is ${show(tagOf(value))}, but must be one of ${show(tags)}`;
    }
    case "struct": {
      if (typeof value !== "object" || value === null) return expected("an object");
      const names = shape.fields.map(([field]) => field);
      const extra = Object.keys(value).find((key) => !names.includes(key));
      if (extra === undefined) return first(shape.fields, ([field, of]) => inner(of, Reflect.get(value, field), field));
      const meant = nearest(extra, names);
      const guess = meant === undefined ? "" : `, where the nearest field is ${show(meant)}`;
      return `${pathTo(path, extra)} is not in the schema${guess}`;
    }
    case "tuple":
    case "array":
    case "list": {
      if (!Array.isArray(value)) return expected("an array");
      for (const key of Object.keys(value)) {
        if (!/^\d+$/.test(key))
          return `${name}[${key}] is ${show(Reflect.get(value, key))}, but ${key} is not an index`;
      }
      const { length } = shape.kind === "tuple" ? shape.items : shape;
      if (shape.kind === "list" ? value.length > length && !formOnly : value.length !== length) {
        const bound = shape.kind === "list" ? "at most" : "exactly";
        return `${name} has ${value.length} items, ${show(value)}, but must have ${bound} ${length}`;
      }
      return first(value.entries(), ([at, item]) =>
        inner(shape.kind === "tuple" ? shape.items[at] : shape.of, item, at),
      );
    }
    case "set":
      if (!isA(value, Set) && !Array.isArray(value)) return expected("a Set or an array");
      return first(value as Iterable<never>, (member) =>
        formOnly || shape.members.includes(member)
          ? undefined
          : `${name} holds ${show(member)}, but its members must come from ${show(shape.members)}`,
      );
    case "collection":
      return copiesIn(value) ? misfitMember(shape, value, name, formOnly) : expected("a set, a bag or an array");
  }
}

function misfitMember(
  { of, form, maxCopies }: ShapeOf<"collection">,
  value: unknown,
  name: string,
  formOnly: boolean,
): string | undefined {
  const totals = new Map<unknown, number>();
  return first(copiesIn(value) ?? [], ([member, copies]) => {
    const problem = misfit(of, member, "member", formOnly);
    if (problem) return `${name} holds ${show(member)}, where ${problem}`;
    const total = (totals.get(keyOf(member)) ?? 0) + copies;
    totals.set(keyOf(member), total);
    const isOver = form === "bag" && total > maxCopies && !formOnly;
    return isOver ? `${name} holds ${total} copies of ${show(member)}, but its t.bag allows ${maxCopies}` : undefined;
  });
}

function first<T>(items: Iterable<T>, problemWith: (item: T) => string | undefined): string | undefined {
  for (const item of items) {
    const problem = problemWith(item);
    if (problem !== undefined) return problem;
  }
  return undefined;
}
