import { extname } from "node:path";
import type { AnyNode, CallExpression, Node } from "acorn";
import type { Loader } from "esbuild";
import { ownRequire } from "../package.ts";

export interface CallSite {
  /** The name of the method, if it is written out. */
  readonly method: string | undefined;
  readonly result: "thrown away" | "returned" | "kept";
  /** In the original file, a stack puts the call somewhere from the start of its name up to its arguments. */
  readonly from: SourcePosition;
  readonly to: SourcePosition;
  /** The offset of its end in `code`. */
  readonly end: number;
}

/** Both count from 1, as in a stack. */
export type SourcePosition = readonly [line: number, column: number];

/** A file as plain JavaScript, with its calls. One that lies within another comes first. */
export function callsIn(text: string, path: string): { code: string; calls: CallSite[] } {
  // The caller is synchronous, and a model that uses all of its results should not wait for a parser to load.
  const { transformSync } = ownRequire("esbuild") as typeof import("esbuild");
  const { parse } = ownRequire("acorn") as typeof import("acorn");
  const { ancestor } = ownRequire("acorn-walk") as typeof import("acorn-walk");
  const { SourceMap } = ownRequire("node:module") as typeof import("node:module");
  const { code, map } = transformSync(text, {
    loader: (/^\.[cm]?(tsx?)$/i.exec(extname(path))?.[1].toLowerCase() ?? "jsx") as Loader,
    target: "es2022",
    tsconfigRaw: { compilerOptions: { experimentalDecorators: true } },
    sourcemap: "external",
    sourcesContent: false,
  });
  const sourceMap = new SourceMap(JSON.parse(map));
  const original = (node: Node, edge: "start" | "end"): SourcePosition => {
    const { line, column } = (node.loc as NonNullable<Node["loc"]>)[edge];
    const entry = sourceMap.findEntry(line - 1, edge === "end" ? column - 1 : column);
    return "originalLine" in entry ? [entry.originalLine + 1, entry.originalColumn + 1] : [0, 0];
  };

  const calls: CallSite[] = [];
  const options = { ecmaVersion: "latest", sourceType: "module", allowReturnOutsideFunction: true } as const;
  ancestor(parse(code, { ...options, locations: true }), {
    CallExpression(call, _, ancestors) {
      const { callee, end } = call;
      calls.push({
        method: methodOf(call),
        result: resultOf(ancestors as AnyNode[]),
        from: callee.type === "MemberExpression" ? original(callee.property, "start") : original(callee, "end"),
        to: call.arguments.length > 0 ? original(call.arguments[0], "start") : original(call, "end"),
        end,
      });
    },
  });
  return { code, calls };
}

function methodOf({ callee }: CallExpression): string | undefined {
  const isNamed = callee.type === "MemberExpression" && !callee.computed;
  return isNamed && callee.property.type === "Identifier" ? callee.property.name : undefined;
}

/** Follows a value outwards, through the expressions that only pass it on. */
function resultOf(ancestors: readonly AnyNode[]): CallSite["result"] {
  for (let depth = ancestors.length - 1; ; depth--) {
    const [parent, node] = [ancestors[depth - 1], ancestors[depth]];
    switch (parent.type) {
      case "ExpressionStatement":
        return "thrown away";
      case "ReturnStatement":
        return "returned";
      case "ArrowFunctionExpression":
        return parent.body === node ? "returned" : "kept";
      case "UnaryExpression":
        return parent.operator === "void" ? "thrown away" : "kept";
      case "SequenceExpression":
        if (parent.expressions.at(-1) !== node) return "thrown away";
        break;
      case "ConditionalExpression":
        if (parent.test === node) return "kept";
        break;
      case "LogicalExpression":
      case "ChainExpression":
      case "AwaitExpression":
        break;
      default:
        return "kept";
    }
  }
}
