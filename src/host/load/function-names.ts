// esbuild's `keepNames` sets the name of every function, each time that it is made. That is slow in a hot callback,
// and comes too late for a function that is used above its declaration.
import type { AnyNode, CallExpression } from "acorn";

/** A text to put in place of the code between two offsets. */
export type Edit = readonly [start: number, end: number, text: string];

const PURE = "/* @__PURE__ */ ";

/** If a call sets a name, has JavaScript give that name by itself, or else sets it as soon as the function exists. */
export function nameEdits(call: CallExpression, ancestors: readonly AnyNode[], code: string): Edit[] {
  const [target, name] = call.arguments;
  if (call.callee.type !== "Identifier" || !/^__name\d*$/.test(call.callee.name) || name?.type !== "Literal") return [];
  const [block, parent] = ancestors.slice(-3);
  const ownName = target.type === "FunctionExpression" ? target.id?.name : undefined;
  if (ownName === name.value || isAnonymous(target)) {
    const start = call.start - (code.endsWith(PURE, call.start) ? PURE.length : 0);
    const hasName = (ownName ?? nameGivenBy(parent, call)) === name.value;
    const [open, close] = hasName ? ["(", ")"] : [`{${name.raw}:`, `}[${name.raw}]`];
    if (start + open.length > target.start) return [];
    return [
      [start, target.start, open],
      [target.end, call.end, close],
    ];
  }
  if (target.type !== "Identifier" || parent.type !== "ExpressionStatement") return [];
  const at = creationIn(block, target.name) ?? creationIn(ancestors[0], target.name);
  if (at === undefined) return [];
  const removal: Edit = [call.start, call.end, "0"];
  if (target.name === name.value) return [removal];
  return [removal, [at, at, `;Object.defineProperty(${target.name}, "name", { value: ${name.raw} });`]];
}

function isAnonymous(node: AnyNode | null | undefined): boolean {
  return node?.type === "ArrowFunctionExpression" || (node?.type === "FunctionExpression" && !node.id);
}

/** The offset from which a function that a block declares exists. None of the user's code follows it on its line. */
function creationIn(block: AnyNode, name: string): number | undefined {
  const top = block.type === "Program" ? 0 : block.start + 1;
  for (const node of block.type === "Program" || block.type === "BlockStatement" ? block.body : []) {
    if (node.type === "FunctionDeclaration" && node.id.name === name) return top;
    // In an inner block, esbuild turns a declaration into a `let` at the top.
    const variables = node.type === "VariableDeclaration" ? node.declarations : [];
    if (variables.some(({ id, init }) => nameOf(id) === name && isAnonymous(init))) return node.end;
  }
  return undefined;
}

function nameOf(node: AnyNode): unknown {
  return node.type === "Identifier" ? node.name : node.type === "Literal" && node.value;
}

/** The name that JavaScript gives to an anonymous function in the place of `value`. */
function nameGivenBy(parent: AnyNode, value: AnyNode): unknown {
  switch (parent.type) {
    case "VariableDeclarator":
      return nameOf(parent.id);
    case "AssignmentExpression":
    case "AssignmentPattern":
      return nameOf(parent.left);
    case "Property":
    case "PropertyDefinition":
      return !parent.computed && parent.value === value && nameOf(parent.key);
    default:
      return undefined;
  }
}
