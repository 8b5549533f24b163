import { spawn } from "node:child_process";
import { join } from "node:path";
import { root } from "./files.ts";

/** Runs a program to its end, with no colour. Gives its exit code, and stdout and stderr together. */
export function run(program, args, { cwd = root, env = {} } = {}) {
  const environment = { ...process.env, FORCE_COLOR: undefined, NO_COLOR: "1", ...env };
  const child = spawn(program, args, { cwd, env: environment, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      output += text;
    });
  }
  return new Promise((settle, fail) => child.on("error", fail).on("close", (code) => settle({ code, output })));
}

/** Type-checks the project in a folder. */
export const tsc = (folder) => run(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), "-p", folder]);
