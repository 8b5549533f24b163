import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { packagePath } from "../src/host/package.ts";

/** The tests' own helper starts the server. It is TypeScript that the build leaves out. */
export async function startPostgres(scratch: string): Promise<{ url: string; stop(): Promise<void> }> {
  const outfile = join(scratch, "postgres.mjs");
  await build({ entryPoints: [packagePath("test/support/postgres.ts")], outfile, format: "esm", platform: "node" });
  return (await import(pathToFileURL(outfile).href)).startPostgres();
}
