import { execFileSync } from "node:child_process";
import { RmcError } from "../../../base/errors.ts";

/** The Node.js that runs an adapter. */
export interface NodeProgram {
  path: string;
  major: number;
}

/** The program given with `--node`, or else the one that runs rmc. */
export function findNode(program: string | undefined): NodeProgram {
  if (program === undefined) return { path: process.execPath, major: Number.parseInt(process.versions.node, 10) };
  try {
    const script = "JSON.stringify({ path: process.execPath, major: parseInt(process.versions.node) })";
    const options = { encoding: "utf8", stdio: "pipe", timeout: 60_000 } as const;
    return JSON.parse(execFileSync(program, ["--print", script], options)) as NodeProgram;
  } catch {
    throw new RmcError("bad-node", `--node needs a Node.js program, and ${program} did not run as one.`);
  }
}
