// Reads in the caller's source what it did with a result.
import { readFileSync } from "node:fs";
import { extname } from "node:path";
import type { Loader } from "esbuild";
import { messageOf } from "../../base/errors.ts";
import { recentCache } from "../../base/recent.ts";
import type { Addition, ResultUse } from "../../model/unused.ts";
import { ownRequire } from "../package.ts";
import { type CallSite, callsIn } from "./call-sites.ts";
import { pathOf } from "./modules.ts";
import type { Origin } from "./stacks.ts";

const OWN_FRAMES = 2;
/** A path may have brackets of its own, so one follows a function's name only in a frame that ends with a bracket. */
const FRAME = /^\s+at (?:async )?(?:.*? \((?=.*\)$))?(.+):(\d+):(\d+)\)?$/;
/** These hand a callback's results to their own caller, or to nobody. */
const PASSES_ON = /^\s+at Array\.(forEach|map|flatMap|reduce|reduceRight) |^\s+at (Set|Map)\.forEach /;

const parsed = recentCache<readonly CallSite[]>(16);

/** A result that a function returns is followed up the stack, as far as the user's own code goes. */
export function resultUseOf({ method, site }: Addition): ResultUse {
  const [caller = "", ...outer] = (site.stack ?? "")
    .split("\n")
    .filter((line) => /^\s+at /.test(line))
    .slice(OWN_FRAMES);
  let found = callAt(caller);
  // Another name means that the code which ran is not the file on disk.
  if (!found || ![method, "call", "apply", undefined].includes(found.call.method)) return "unknown";
  for (const frame of outer) {
    if (found?.call.result !== "returned") break;
    if (!PASSES_ON.test(frame)) found = frame.includes("node_modules") ? undefined : callAt(frame);
  }
  return found?.call.result === "thrown away" ? { thrownAwayAt: found.place } : "kept";
}

function callAt(frame: string): { call: CallSite; place: string } | undefined {
  const [, file, line, column] = FRAME.exec(frame) ?? [];
  if (file === undefined) return undefined;
  const path = pathOf(file);
  const at: Origin = { file: path, line: Number(line), column: Number(column) };
  const isInOrder = (a: Origin, b: Origin): boolean => (a.line - b.line || a.column - b.column) <= 0;
  // In `keep(make())` the outer call's range ends where the inner one's begins, and the inner one comes first.
  const call = callsOf(path).find(({ from, to }) => isInOrder(from, at) && isInOrder(at, to));
  return call && { call, place: `${path}:${line}:${column}` };
}

/** A frame may name what is no file, as in a REPL, or one in a language of its own. It then has no calls to show. */
function callsOf(path: string): readonly CallSite[] {
  try {
    const text = readFileSync(path, "utf8");
    return parsed(`${path}\n${text}`, () => callsIn(withoutTypes(text, path), ""));
  } catch (error) {
    // Without esbuild nothing can be told, and a result that was thrown away would pass.
    if (/^spawn|service was stopped/.test(messageOf(error))) throw error;
    return [];
  }
}

/** This code is only read, so the file's own tsconfig does not matter, and the widest syntax is allowed. */
function withoutTypes(text: string, path: string): { code: string; map: string } {
  const { transformSync } = ownRequire("esbuild") as typeof import("esbuild");
  return transformSync(text, {
    loader: (/^\.[cm]?(tsx?)$/i.exec(extname(path))?.[1].toLowerCase() ?? "jsx") as Loader,
    target: "es2022",
    tsconfigRaw: { compilerOptions: { experimentalDecorators: true } },
    sourcemap: "external",
    sourcesContent: false,
  });
}
