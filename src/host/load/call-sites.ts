import type { AnyNode, CallExpression, Node } from "acorn";
import { ownRequire } from "../package.ts";
import { type Origin, originsIn } from "./stacks.ts";

export interface CallSite {
  /** The name of the method, if it is written out. */
  readonly method: string | undefined;
  readonly result: "thrown away" | "returned" | "kept";
  /** In the original file, a stack puts the call somewhere from the start of its name up to its arguments. */
  readonly from: Origin;
  readonly to: Origin;
  /** The offset of its end in the compiled code. */
  readonly end: number;
}

/** The calls in compiled code, whose source map has paths from `folder`. One that lies within another comes first. */
export function callsIn({ code, map }: { code: string; map: string }, folder: string): CallSite[] {
  // A caller is synchronous, and a model that uses all of its results should not wait for a parser to load.
  const { parse } = ownRequire("acorn") as typeof import("acorn");
  const { ancestor } = ownRequire("acorn-walk") as typeof import("acorn-walk");
  const originAt = originsIn(map, folder);
  const original = (node: Node, edge: "start" | "end"): Origin => {
    const { line, column } = (node.loc as NonNullable<Node["loc"]>)[edge];
    return originAt(line, edge === "end" ? column : column + 1) ?? { file: "", line: 0, column: 0 };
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
  return calls;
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
