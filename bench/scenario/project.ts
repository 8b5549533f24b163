// Projects that have rmc installed beside other libraries, as its users' projects do.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../src/host/package.ts";
import { installPinned, makeOnce } from "../pinned.ts";

/** With LangGraph.js. */
export const project = packagePath("test/integration/graphs");
/** With ORMs, SDKs and PGlite. */
export const applications = packagePath("test/integration/applications");

export const binIn = (folder: string): string => join(folder, "node_modules/rmc/dist/esm/bin.js");
export const projectBin = binIn(project);

/** Puts a copy of the present build there. A link would look for its peers beside the original. */
export async function prepareProject(folder = project): Promise<void> {
  await installPinned(folder);
  const installed = join(folder, "node_modules/rmc");
  await makeOnce(folder, join(installed, ".stamp"), readFileSync(packagePath("dist/.stamp"), "utf8"), () => {
    rmSync(installed, { recursive: true, force: true });
    for (const part of ["package.json", "dist/esm", "dist/cjs"])
      cpSync(packagePath(part), join(installed, part), { recursive: true });
  });
}
