import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { parse } from "yaml";
import { printable } from "../../base/text.ts";
import { commandLine } from "../../formats/text/command.ts";
import { writeOutput } from "../../host/output-file.ts";
import { packagePath } from "../../host/package.ts";
import { starterYaml } from "../../tools/workflow/starter.ts";
import type { DefineCommand } from "../command.ts";
import { print } from "../terminal.ts";

const SCHEMA = "schemas/workflow.schema.json";

export const define: DefineCommand = (command) => {
  command
    .description("Write a commented workflow file to start from. It never overwrites a file.")
    .argument("[file]", "a new .yaml or .json file", "workflow.yaml")
    .action((file: string) => {
      const schema = schemaFrom(dirname(file));
      const yaml = starterYaml(schema);
      const text = /\.json$/i.test(file) ? `${JSON.stringify({ $schema: schema, ...parse(yaml) }, null, 2)}\n` : yaml;
      writeOutput(file, text, { name: "a workflow" });
      const next = commandLine(["verify", file], { suggest: true });
      print(`Wrote ${printable(file)}. Put your own steps in it, then run: ${next}`);
    });
};

/** The schema's path from a folder: in the project's own copy of rmc if there is one, since that path can be shared. */
function schemaFrom(folder: string): string {
  const installed = join("node_modules/rmc", SCHEMA);
  const path = existsSync(installed) ? installed : packagePath(SCHEMA);
  return relative(folder, path).replaceAll(sep, "/");
}
