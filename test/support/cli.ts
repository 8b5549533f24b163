import { spawn } from "node:child_process";
import { join } from "node:path";

import { root } from "./files.ts";

export const bin = join(root, "dist/esm/bin.js");

/** Starts the built command. `done` gives its exit code and output. */
export function start(args, { env = {}, cwd = root, input = "", script = bin } = {}) {
  const child = spawn(process.execPath, [script, ...args], {
    cwd,
    env: { ...process.env, FORCE_COLOR: undefined, NO_COLOR: undefined, ...env },
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  const done = new Promise((settle) => child.on("close", (code, signal) => settle({ code, signal, ...output })));
  return { child, output, done };
}

/** Runs the built command to its end. */
export const rmc = (args, options) => start(args, options).done;
