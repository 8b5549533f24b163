import { printable } from "../../base/text.ts";
import { renderColumns } from "../../formats/text/table.ts";
import { configure } from "../../model/configure.ts";
import { kindOf } from "../../model/definition.ts";
import type { ParamInfo } from "../../model/family.ts";
import { loadModel } from "../../tools/catalog.ts";
import type { DefineCommand } from "../command.ts";
import { addFormatOptions, type FormatFlags, formatOf } from "../output.ts";
import { print, printJson, styleFor } from "../terminal.ts";

const FORMATS = ["text", "json"];

export const define: DefineCommand = (command) => {
  command
    .description("List a model's faults, parameters, presets and properties.")
    .argument("[model]", "a built-in model, or a .ts, .js or .mjs file", "contract");
  addFormatOptions(command, FORMATS).action(async (name: string, flags: FormatFlags) => {
    const format = formatOf(flags, FORMATS);
    const family = await loadModel(name);
    const { presets = {} } = family;
    const faults = Object.entries(family.faults ?? {}).map(([name, summary]) => ({ name, summary }));
    const params = Object.entries(family.params ?? {}).map(([name, value]) => ({
      name,
      default: value,
      ...family.about?.[name],
    }));
    const properties = configure(family).definition.properties.map((property) => ({
      id: property.id,
      kind: kindOf(property),
      name: property.name,
      summary: property.summary,
    }));
    if (format === "json") return printJson({ schema: 1, model: family.name, faults, params, presets, properties });

    const style = styleFor(process.stdout);
    const section = (title: string, rows: readonly (readonly unknown[])[]): string => {
      const cells = rows.map((row) => row.map((cell) => printable(String(cell ?? ""))));
      const table = renderColumns(cells.map(([first, ...rest]) => [style.cyan(first), ...rest]));
      return `${style.bold(title)}\n${table || "  none"}`;
    };
    const settings = (values: object): string =>
      Object.entries(values)
        .map((entry) => entry.join("="))
        .join(" ");
    const sections = [
      printable([family.name, family.summary].filter(Boolean).join(": ")),
      section(
        "Faults (--fault NAME)",
        faults.map(({ name, summary }) => [name, summary]),
      ),
      section(
        "Parameters (--set NAME=VALUE)",
        params.map((p) => [`${p.name}=${p.default}`, rangeOf(p), p.summary]),
      ),
      section(
        "Presets (--preset NAME)",
        Object.entries(presets).map(([name, values]) => [name, settings(values)]),
      ),
      section(
        "Properties (--property ID)",
        properties.map((p) => [p.id, p.name ?? p.kind, p.summary]),
      ),
    ];
    print(sections.join("\n\n"));
  });
};

function rangeOf({ min, max, choices }: ParamInfo): string {
  if (choices) return choices.join("|");
  return min === undefined && max === undefined ? "" : `${min ?? ""}..${max ?? ""}`;
}
