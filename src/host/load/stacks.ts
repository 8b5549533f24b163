import { SourceMap } from "node:module";
import { resolve } from "node:path";
import type { ModelSource } from "../../model/family.ts";

const mapped = new Set<string>();

/**
 * Makes stacks in this thread name the user's own files and lines in place of a bundle.
 * A frame gives the bundle's `name`, or under some test runners its `url`. Node's own support for source maps does not
 * reach a module with a `data:` URL.
 */
export function mapStacks(url: string, { name, folder, json }: NonNullable<ModelSource["sourceMap"]>): void {
  if (mapped.size === mapped.add(name).size) return;
  const format = Error.prepareStackTrace ?? ((error, frames) => [String(error), ...frames].join("\n    at "));
  const places = new RegExp(`${name}:(\\d+):(\\d+)`, "g");
  let map: SourceMap | undefined;
  const original = (place: string, line: string, column: string): string => {
    map ??= new SourceMap(JSON.parse(json));
    const entry = map.findEntry(Number(line) - 1, Number(column) - 1);
    if (!("originalSource" in entry)) return place;
    const file = resolve(folder, decodeURIComponent(entry.originalSource));
    return `${file}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  };
  Error.prepareStackTrace = (error, frames) => {
    const stack: unknown = format(error, frames);
    return typeof stack === "string" ? stack.replaceAll(url, name).replace(places, original) : stack;
  };
}
