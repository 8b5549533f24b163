import { SourceMap } from "node:module";
import { resolve } from "node:path";
import type { ModelScript } from "../../model/family.ts";

/** A place in a user's file. Lines and columns count from 1, as in a stack. */
export interface Origin {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** Looks places up in a source map whose paths start from `folder`. */
export function originsIn(json: string, folder: string): (line: number, column: number) => Origin | undefined {
  let map: SourceMap | undefined;
  return (line, column) => {
    map ??= new SourceMap(JSON.parse(json));
    const entry = map.findEntry(line - 1, column - 1);
    if (!("originalSource" in entry)) return undefined;
    const file = resolve(folder, decodeURIComponent(entry.originalSource));
    return { file, line: entry.originalLine + 1, column: entry.originalColumn + 1 };
  };
}

/** Makes stacks in this thread name the user's own files and lines in place of a script. */
export function mapStacks({ name, folder, map }: ModelScript): void {
  const format = Error.prepareStackTrace ?? ((error, frames) => [String(error), ...frames].join("\n    at "));
  const places = new RegExp(`${name}:(\\d+):(\\d+)`, "g");
  const originAt = originsIn(map, folder);
  const original = (_: string, line: string, column: string): string => {
    const origin = originAt(Number(line), Number(column));
    // With a line, one of the bundler's helpers would be taken for the user's code.
    return origin ? `${origin.file}:${origin.line}:${origin.column}` : name;
  };
  Error.prepareStackTrace = (error, frames) => {
    const stack: unknown = format(error, frames);
    return typeof stack === "string" ? stack.replace(places, original) : stack;
  };
}
