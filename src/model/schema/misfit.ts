import { nearest } from "../../base/errors.ts";
import { isA } from "../../base/realms.ts";
import { pathTo, show } from "../../base/show.ts";
import type { Shape } from "../shape.ts";

/** Says why a value does not fit its schema, naming the field and the value. Gives nothing if it fits. */
export function misfit(shape: Shape, value: unknown, path = ""): string | undefined {
  const name = path || "the state";
  const expected = (what: string): string => `${name} is ${show(value)}, but must be ${what}`;
  switch (shape.kind) {
    case "bool":
      return typeof value === "boolean" ? undefined : expected("true or false");
    case "int": {
      const fits = Number.isInteger(value) && (value as number) >= shape.min && (value as number) <= shape.max;
      return fits ? undefined : expected(`a whole number from ${shape.min} to ${shape.max}`);
    }
    case "enum":
      return shape.values.includes(value as string) ? undefined : expected(`one of ${show(shape.values)}`);
    case "optional":
      if (value === undefined) return expected("null when it is absent");
      return value === null ? undefined : misfit(shape.of, value, path);
    case "struct": {
      if (typeof value !== "object" || value === null) return expected("an object");
      const names = shape.fields.map(([field]) => field);
      const extra = Object.keys(value).find((key) => !names.includes(key));
      if (extra === undefined) {
        const fields = value as Record<string, unknown>;
        return first(shape.fields, ([field, of]) => misfit(of, fields[field], pathTo(path, field)));
      }
      const meant = nearest(extra, names);
      const guess = meant === undefined ? "" : `, where the nearest field is ${show(meant)}`;
      return `${pathTo(path, extra)} is not in the schema${guess}`;
    }
    case "array":
    case "list":
      if (!Array.isArray(value)) return expected("an array");
      for (const key of Object.keys(value)) {
        if (!/^\d+$/.test(key))
          return `${name}[${key}] is ${show(Reflect.get(value, key))}, but ${key} is not an index`;
      }
      if (value.length > shape.length || (shape.kind === "array" && value.length < shape.length)) {
        const bound = shape.kind === "array" ? "exactly" : "at most";
        return `${name} has ${value.length} items, ${show(value)}, but must have ${bound} ${shape.length}`;
      }
      return first(value.entries(), ([index, item]) => misfit(shape.of, item, pathTo(path, index)));
    case "set":
      if (!isA(value, Set)) return expected("a Set");
      return first(value, (member) =>
        shape.members.includes(member)
          ? undefined
          : `${name} holds ${show(member)}, but its members must come from ${show(shape.members)}`,
      );
  }
}

function first<T>(items: Iterable<T>, problemWith: (item: T) => string | undefined): string | undefined {
  for (const item of items) {
    const problem = problemWith(item);
    if (problem !== undefined) return problem;
  }
  return undefined;
}
