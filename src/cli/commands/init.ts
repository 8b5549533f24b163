import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { parse } from "yaml";
import { RmcError } from "../../base/errors.ts";
import { show } from "../../base/show.ts";
import { printable } from "../../base/text.ts";
import { commandLine } from "../../formats/text/command.ts";
import { writeOutput } from "../../host/output-file.ts";
import { packagePath } from "../../host/package.ts";
import { starterScenario } from "../../tools/scenario-starter.ts";
import { starterYaml } from "../../tools/workflow/starter.ts";
import type { DefineCommand } from "../command.ts";
import { print } from "../terminal.ts";

const SCHEMA = "schemas/workflow.schema.json";
const SCENARIO_ENDING = /\.m?[jt]s$/;

export const define: DefineCommand = (command) => {
  command
    .description("Write a commented workflow file or scenario to start from. It never overwrites a file.")
    .argument("[file]", "a new .yaml or .json file (default: workflow.yaml)")
    .option("--scenario", "write a scenario, to a new .ts, .mts, .js or .mjs file (default: scenario.ts)")
    .action((file: string | undefined, { scenario }: { scenario?: true }) =>
      scenario ? writeScenario(file) : writeWorkflow(file),
    );
};

function writeWorkflow(file = "workflow.yaml"): void {
  if (SCENARIO_ENDING.test(file)) {
    const advice = "For a scenario, add --scenario.";
    throw new RmcError("bad-option", `A workflow is a .yaml or .json file; got ${show(file)}. ${advice}`);
  }
  const schema = schemaFrom(dirname(file));
  const yaml = starterYaml(schema);
  const text = /\.json$/i.test(file) ? `${JSON.stringify({ $schema: schema, ...parse(yaml) }, null, 2)}\n` : yaml;
  writeOutput(file, text, { name: "a workflow" });
  const next = commandLine(["verify", file], { suggest: true });
  print(`Wrote ${printable(file)}. Put your own steps in it, then run: ${next}`);
}

function writeScenario(file = "scenario.ts"): void {
  if (!SCENARIO_ENDING.test(file)) {
    const endings = ".ts or .mts, or for plain JavaScript .js or .mjs";
    throw new RmcError("bad-option", `The name of a scenario must end in ${endings}; got ${show(file)}.`);
  }
  writeOutput(file, starterScenario(file.endsWith("ts")), { name: "a scenario" });
  print(`Wrote ${printable(file)}. To see the bug in it, run: ${commandLine(["explore", file], {})}`);
}

/** The schema's path from a folder: in the project's own copy of rmc if there is one, since that path can be shared. */
function schemaFrom(folder: string): string {
  const installed = join("node_modules/rmc", SCHEMA);
  const path = existsSync(installed) ? installed : packagePath(SCHEMA);
  return relative(folder, path).replaceAll(sep, "/");
}
