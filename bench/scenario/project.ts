// A project that has both LangGraph.js and rmc installed, as "rmc/scenario/langgraph" needs.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../src/host/package.ts";
import { installPinned } from "../pinned.ts";

export const project = packagePath("test/integration/graphs");
const installed = join(project, "node_modules/rmc");
export const projectBin = join(installed, "dist/esm/bin.js");

/** Puts a copy of the present build there. A link would look for LangGraph beside the original. */
export async function prepareProject(): Promise<void> {
  await installPinned(project);
  rmSync(installed, { recursive: true, force: true });
  for (const part of ["package.json", "dist/esm", "dist/cjs"])
    cpSync(packagePath(part), join(installed, part), { recursive: true });
}
