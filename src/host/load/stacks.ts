import { SourceMap, type SourceMapPayload } from "node:module";
import { resolve } from "node:path";

/**
 * Makes stacks in this thread name the user's own files and lines in place of a bundle, which calls this as it starts.
 * A frame gives the bundle's `name`, or under some test runners its `url`. Node's own support for source maps does not
 * reach a module with a `data:` URL.
 */
export function mapStacks(name: string, url: string, folder: string, payload: SourceMapPayload): void {
  const format = Error.prepareStackTrace ?? ((error, frames) => [String(error), ...frames].join("\n    at "));
  const places = new RegExp(`${name}:(\\d+):(\\d+)`, "g");
  let map: SourceMap | undefined;
  const original = (place: string, line: string, column: string): string => {
    map ??= new SourceMap(payload);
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
