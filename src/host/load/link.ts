// Turns a bundle into an async function. Unlike a module, that can run in Jest, and in a page that was opened from a
// folder. Whoever calls it decides what each import gives.
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { type AnyNode, type ImportDeclaration, parse } from "acorn";
import { ancestor } from "acorn-walk";
import { transform } from "esbuild";
import type { Compiled } from "./bundle.ts";
import { type Edit, nameEdits } from "./function-names.ts";
import { originsIn } from "./stacks.ts";

/**
 * The function takes `rmcImport`, which is given each import's specifier and names, and then `require` and `module`. It
 * returns what the bundle assigns to `rmcResult`.
 */
export async function link({ code, map }: Compiled, folder: string): Promise<Compiled> {
  const originAt = originsIn(map, folder);
  const edits: Edit[] = [];
  const prelude = ["const $rmc = (id) => rmcImport(id, []);"];
  const define: Record<string, string> = {};
  const declare = (value: string): string => `$rmc${prelude.push(`const $rmc${prelude.length} = ${value};`) - 1}`;
  const metas = new Map<string, string>();

  ancestor(parse(code, { ecmaVersion: "latest", sourceType: "module", locations: true }), {
    CallExpression: (call, _, ancestors) => void edits.push(...nameEdits(call, ancestors as AnyNode[], code)),
    ImportExpression: ({ start }) => void edits.push([start, start + "import".length, "$rmc"]),
    ImportDeclaration(node) {
      const bindings = bindingsOf(node);
      const names = bindings.flatMap(([, name]) => name ?? []);
      const namespace = declare(`await rmcImport(${node.source.raw}, ${JSON.stringify(names)})`);
      // An imported variable may be assigned again, so each use reads it from the namespace.
      for (const [local, name] of bindings) define[local] = name === undefined ? namespace : `${namespace}.${name}`;
      edits.push([node.start, node.end, ";"]);
    },
    // Each file keeps its own `import.meta`, so that a model can read data that lies beside it.
    MetaProperty({ meta: { name }, loc, start, end }) {
      const filename = name === "import" && loc && originAt(loc.start.line, loc.start.column + 1)?.file;
      if (!filename) return;
      const meta = { url: pathToFileURL(filename).href, filename, dirname: dirname(filename) };
      metas.set(filename, metas.get(filename) ?? declare(JSON.stringify(meta)));
      edits.push([start, end, metas.get(filename) as string]);
    },
  });
  const inlineMap = `//# sourceMappingURL=data:application/json;base64,${Buffer.from(map).toString("base64")}`;
  return transform(`${edited(code, edits)}\n${inlineMap}`, {
    define,
    banner: `(async (rmcImport, require, module, rmcResult) => { "use strict"; ${prelude.join(" ")}`,
    footer: "return rmcResult; })",
    sourcemap: "external",
    sourcesContent: false,
  });
}

/** Each local name, with the export that it stands for. A namespace stands for none. */
function bindingsOf({ specifiers }: ImportDeclaration): [local: string, name?: string][] {
  return specifiers.map((node) => {
    if (node.type === "ImportSpecifier") return [node.local.name, (node.imported as { name: string }).name];
    return [node.local.name, node.type === "ImportDefaultSpecifier" ? "default" : undefined];
  });
}

/** A shorter text is padded, so that the source map stays true. */
export function edited(code: string, edits: readonly Edit[]): string {
  let [result, done] = ["", 0];
  for (const [start, end, text] of edits.toSorted(([a, aEnd], [b, bEnd]) => a - b || aEnd - bEnd)) {
    result += code.slice(done, start) + text + code.slice(start + text.length, end).replace(/./g, " ");
    done = end;
  }
  return result + code.slice(done);
}
