// The files of the explorer. The server holds them in memory, and an export writes the same ones.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { contract } from "../../../models/contract/index.ts";
import { forkIntent } from "../../../models/fork-intent.ts";
import type { WorkflowFamily } from "../../../models/workflow/index.ts";
import { RmcError } from "../../base/errors.ts";
import type { FamilyInfo, ModelSource } from "../../model/family.ts";
import { replaceFiles, writeProblem } from "../../host/output-file.ts";
import type { Session } from "../../tools/session/session.ts";
import type { Picture } from "../../tools/session/subject.ts";
import { modelScript } from "./model-script.ts";

/** Each file's name, with its text. */
export type Site = ReadonlyMap<string, string>;

/** In the head of index.html. It tells an earlier export from someone's own site. */
const SIGNATURE = '<meta name="generator" content="rmc ui"';

/** The site that opens with a session's model, parameters and faults. `named` is the model's name or path. */
export async function siteFor({ setup: { family, cache }, params, faults }: Session, named: string): Promise<Site> {
  const about = { name: family.name, picture: pictureFor(family), configuration: { params, faults, cache } };
  const assets = new URL("assets/", import.meta.url);
  const site = new Map(readdirSync(assets).map((name) => [name, readFileSync(new URL(name, assets), "utf8")]));
  return site.set("model.js", await modelScript(sourceOf(family, named), about));
}

/** Writes a site into a folder. It replaces an earlier export, but no other file. */
export function exportSite(site: Site, folder: string): void {
  const index = join(folder, "index.html");
  try {
    const isEarlierExport = existsSync(index) && readFileSync(index, "utf8").includes(SIGNATURE);
    const clash = isEarlierExport ? undefined : [...site.keys()].find((name) => existsSync(join(folder, name)));
    if (clash) throw new Error(`it has its own ${clash}. Choose another folder.`);
    mkdirSync(folder, { recursive: true });
    replaceFiles([...site].map(([name, text]) => [join(folder, name), text]));
  } catch (error) {
    throw new RmcError("cannot-write", `Could not export to ${folder}: ${writeProblem(error)}`, { cause: error });
  }
}

function sourceOf({ source }: FamilyInfo, named: string): ModelSource {
  // A built-in model that never runs on worker threads does not say where it is.
  if (source === undefined) return { url: new URL(`../../models/${named}/index.js`, import.meta.url).href };
  // A user's file was bundled for Node when it was loaded. The page needs a bundle of its own.
  if (!source.url.startsWith("data:")) return source;
  return { url: named.startsWith("file:") ? named : pathToFileURL(named).href };
}

function pictureFor(family: FamilyInfo): Picture | undefined {
  if (family.source?.export === "workflowFamily")
    return { kind: "workflow", workflow: (family as WorkflowFamily).workflow };
  if (family === contract) return { kind: "contract" };
  return family === forkIntent ? { kind: "fork-intent" } : undefined;
}
