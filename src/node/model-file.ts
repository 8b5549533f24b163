import { parse } from "node:path";
import { pathToFileURL } from "node:url";
import { asFamily } from "../model/configure.ts";
import type { Checkable, FamilyInfo } from "../model/family.ts";
import { importSource } from "./source.ts";

/** Imports the default export of a user's file, as a family that workers can import too. */
export async function importModelFile(path: string): Promise<Checkable & FamilyInfo> {
  const source = { url: pathToFileURL(path).href };
  return { ...asFamily(await importSource(source), parse(path).name), source };
}
