import { existsSync, readFileSync, statSync } from "node:fs";
import { delimiter, extname, join, resolve } from "node:path";
import { RmcError, unknownChoice } from "../../../base/errors.ts";
import { shellWord } from "../../../formats/text/command.ts";
import type { Launch } from "../child.ts";
import type { Lifetime } from "../lifetime.ts";
import { type BuiltIn, builtInAdapters, PYTHON_ADAPTERS } from "./catalog.ts";
import { install } from "./install.ts";
import { findNode } from "./node.ts";

/** The user's choice of adapter, and of where its framework comes from. */
export interface AdapterChoice {
  adapter: string;
  args: string[];
  project?: string;
  install?: boolean;
  guard?: boolean;
  python?: string;
  node?: string;
  /** The same command with `--install`. */
  pinnedCommand: string;
}

const isPython = (file: string): boolean => extname(file) === ".py";
const isTypeScript = (file: string): boolean => [".ts", ".mts"].includes(extname(file));
const isNode = (file: string): boolean => isTypeScript(file) || [".js", ".mjs", ".cjs"].includes(extname(file));

/** Finds the adapter and its framework, and works out how to start it. */
export async function prepare(
  choice: AdapterChoice,
  lifetime: Lifetime,
  say: (line: string) => void,
): Promise<{ launch: Launch; project: string }> {
  const builtIns = builtInAdapters();
  const builtIn = builtIns.get(choice.adapter);
  const file = (choice.guard && builtIn?.guarded) || builtIn?.file || findProgram(choice, [...builtIns.keys()]);
  checkFlags(choice, builtIns, file);

  let project = resolve(choice.project ?? ".");
  if (!existsSync(project) || isFile(project)) {
    throw new RmcError("bad-project", `--project needs a folder, and ${project} is not one.`);
  }
  // A built-in adapter runs in a scratch folder, where its framework cannot litter the project.
  const cwd = builtIn ? undefined : process.cwd();

  if (!isNode(file)) {
    const env = { PYTHONPATH: [process.env.PYTHONPATH, PYTHON_ADAPTERS].filter(Boolean).join(delimiter) };
    const [command, ...args] = isPython(file) ? [findPython(choice.python, project), "-u", file] : [file];
    return { launch: { command, args: [...args, ...choice.args], env, cwd }, project };
  }

  const node = findNode(choice.node);
  if (choice.install && builtIn?.pins) project = await install(builtIn.pins, node, lifetime, say);
  let script = file;
  if (builtIn?.pins || isTypeScript(file) || /from\s*["']rmc\//.test(readFileSync(file, "utf8"))) {
    const { bundleAdapter } = await import("./bundle.ts");
    script = join(lifetime.scratch, "adapter.mjs");
    const missing = await bundleAdapter(file, project, script);
    if (missing.length > 0) throw notInstalled(missing, project, builtIn?.pins && choice.pinnedCommand);
  }
  const env = {
    NODE_PATH: [join(project, "node_modules"), process.env.NODE_PATH].filter(Boolean).join(delimiter),
    // A run starts about a hundred processes. From Node.js 22 on, they compile the framework only once.
    NODE_COMPILE_CACHE: join(lifetime.scratch, "compiled"),
  };
  return { launch: { command: node.path, args: [script, ...choice.args], env, cwd }, project };
}

/** A file, or a program on the PATH. The latter needs arguments, so that a misspelt adapter runs nothing. */
function findProgram({ adapter, args }: AdapterChoice, names: string[]): string {
  if (isFile(adapter)) return resolve(adapter);
  if (adapter.includes("/") || /\.([cm]?[jt]s|py|sh)$/.test(adapter)) {
    throw new RmcError("no-adapter", `There is no adapter file at ${resolve(adapter)}.`);
  }
  if (args.length > 0 && isOnPath(adapter)) return adapter;
  throw unknownChoice("adapter", adapter, names);
}

/** A flag that would be ignored is refused, or the verdicts would be about something else than the user thinks. */
function checkFlags(choice: AdapterChoice, builtIns: Map<string, BuiltIn>, file: string): void {
  const refuse = (flag: string, adapters: string) => {
    throw new RmcError("bad-option", `${flag} is for ${adapters}, not for ${choice.adapter}.`);
  };
  const having = (key: keyof BuiltIn) => [...builtIns].flatMap(([name, entry]) => (entry[key] ? [name] : []));
  const builtIn = builtIns.get(choice.adapter);
  if (choice.guard && !builtIn?.guarded) refuse("--guard", having("guarded").join(", ") || "guarded adapters");
  if (choice.install && !builtIn?.pins) refuse("--install", having("pins").join(", "));
  if (choice.python !== undefined && !isPython(file)) refuse("--python", "adapters written in Python");
  if (choice.node !== undefined && !isNode(file)) refuse("--node", "adapters written in JavaScript or TypeScript");
  if (builtIn && choice.args.length > 0) refuse(`The argument ${shellWord(choice.args[0])}`, "your own adapters");
}

/** The program given, or else the project's virtual environment, or else `python3`. */
function findPython(given: string | undefined, project: string): string {
  if (given === undefined) {
    const own = join(project, ".venv/bin/python");
    return !process.env.VIRTUAL_ENV && existsSync(own) ? own : "python3";
  }
  const program = [join(given, "bin/python"), given].find((path) => isFile(path));
  if (program) return resolve(program);
  if (isOnPath(given)) return given;
  throw new RmcError("bad-python", `--python needs a Python program or environment, and ${given} is neither.`);
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function isOnPath(name: string): boolean {
  return (process.env.PATH ?? "").split(delimiter).some((folder) => isFile(join(folder, name)));
}

function notInstalled(packages: string[], project: string, pinned: string | undefined): RmcError {
  const where = project === process.cwd() ? [] : ["--prefix", project];
  const lines = [
    `${packages.join(", ")} ${packages.length > 1 ? "are" : "is"} not installed in ${project}. Either:`,
    ...(pinned ? [`  test a pinned version, kept in a cache:  ${pinned}`] : []),
    "  name the project to test:                --project DIR",
    `  install in that project:                 npm install ${[...packages, ...where].map(shellWord).join(" ")}`,
  ];
  return new RmcError("not-installed", lines.join("\n"));
}
