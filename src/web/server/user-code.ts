// What keeps a user's model the same in the page as on Node: it uses nothing of Node's, and its errors name its lines.
import { relative } from "node:path";
import { runInNewContext } from "node:vm";
import { messageOf } from "../../base/errors.ts";
import type { Compiled } from "../../host/load/bundle.ts";
import { type Origin, originsIn } from "../../host/load/stacks.ts";
import type { Places } from "../../model/model-error.ts";

const NODE_GLOBALS = ["process", "Buffer", "__dirname", "__filename", "setImmediate"];
const MARK = "$ofNode";
const WEB_GLOBALS = [
  ...[
    "structuredClone",
    "TextEncoder",
    "TextDecoder",
    "URL",
    "URLSearchParams",
    "performance",
    "crypto",
    "atob",
    "btoa",
  ],
  ...["setTimeout", "clearTimeout", "queueMicrotask", "AbortController", "EventTarget", "Event"],
];

/** For esbuild's `define`: it marks each use of a global that only Node has. Libraries get the mode that they had on Node. */
export function nodeMarks(): Record<string, string> {
  const marks = NODE_GLOBALS.flatMap((name) => [name, `globalThis.${name}`].map((use) => [use, name + MARK]));
  return { ...Object.fromEntries(marks), "process.env.NODE_ENV": JSON.stringify(process.env.NODE_ENV) ?? "undefined" };
}

/** The first marked global in the user's own files. A test for it is no help: the page would then run another model. */
export function nodeUseIn({ code, map }: Compiled, folder: string): { name: string; place: string } | undefined {
  const originAt = originsIn(map, folder);
  for (const [index, text] of code.split("\n").entries()) {
    for (const found of text.includes(MARK) ? text.matchAll(/(\w+)\$ofNode/g) : []) {
      const origin = originAt(index + 1, found.index + 1);
      if (isUsers(origin)) return { name: found[1], place: `${origin.file}:${origin.line}:${origin.column}` };
    }
  }
  return undefined;
}

/** The spaces keep the source map true. */
export function withoutMarks(code: string): string {
  return code.replaceAll(MARK, " ".repeat(MARK.length));
}

/** What stops a script's `rmcModel` where there is no Node, as when a library reads `process` as it loads. */
export async function startProblem(script: string): Promise<string | undefined> {
  const globals = Object.fromEntries(WEB_GLOBALS.map((name) => [name, (globalThis as Record<string, unknown>)[name]]));
  try {
    await runInNewContext(`var self = globalThis; ${script}\nrmcModel();`, globals);
    return undefined;
  } catch (error) {
    return new RegExp(`\\b(${[...NODE_GLOBALS, "require", "global"].join("|")})\\b`).test(messageOf(error))
      ? messageOf(error)
      : undefined;
  }
}

/** For each line of the code that comes from the user's files: the column at which each place begins, and its name. */
export function placesIn({ code, map }: Compiled, folder: string): Places {
  const originAt = originsIn(map, folder);
  const lines = code.split("\n").flatMap((text, index) => {
    if (!isUsers(originAt(index + 1, text.length))) return [];
    const places = [...text.matchAll(/\w+|\S/g)].flatMap(({ index: column }): [number, string][] => {
      const origin = originAt(index + 1, column + 1);
      return isUsers(origin) ? [[column + 1, `${relative(folder, origin.file)}:${origin.line}:${origin.column}`]] : [];
    });
    return [[index + 1, places.filter(([, place], at) => place !== places[at - 1]?.[1])]];
  });
  return Object.fromEntries(lines);
}

function isUsers(origin: Origin | undefined): origin is Origin {
  return origin !== undefined && !/node_modules|<stdin>|stand-in:/.test(origin.file);
}
