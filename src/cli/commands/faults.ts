import { assignments, printable } from "../../base/text.ts";
import { paragraphs, renderColumns } from "../../formats/text/layout.ts";
import { configure } from "../../model/configure.ts";
import { kindOf } from "../../model/definition.ts";
import type { ParamInfo } from "../../model/family.ts";
import { loadModel } from "../../tools/catalog.ts";
import type { DefineCommand } from "../command.ts";
import { addModelArgument } from "../options.ts";
import { addFormatOptions, type FormatFlags } from "../output.ts";
import { print, printJson, styleFor } from "../terminal.ts";

export const define: DefineCommand = (command) => {
  command.description("List a model's faults, parameters, presets and properties.");
  addFormatOptions(addModelArgument(command)).action(async (name: string, { format }: FormatFlags) => {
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
    const tables = {
      "Faults (--fault NAME)": faults.map(({ name, summary }) => [name, summary]),
      "Parameters (--set NAME=VALUE)": params.map((p) => [`${p.name}=${p.default}`, rangeOf(p), p.summary]),
      "Presets (--preset NAME)": Object.entries(presets).map(([name, values]) => [name, assignments(values).join(" ")]),
      "Properties (--property ID)": properties.map((p) => [p.id, p.name ?? p.kind, p.summary]),
    };
    const sections = Object.entries(tables).map(([title, rows]) => {
      const cells = rows.map((row) => row.map((cell) => printable(String(cell ?? ""))));
      return [
        style.bold(title),
        renderColumns(cells.map(([first, ...rest]) => [style.cyan(first), ...rest])) || "  none",
      ];
    });
    print(paragraphs(printable([family.name, family.summary].filter(Boolean).join(": ")), ...sections));
  });
};

function rangeOf({ min, max, choices }: ParamInfo): string {
  if (choices) return choices.join("|");
  return min === undefined && max === undefined ? "" : `${min ?? ""}..${max ?? ""}`;
}
