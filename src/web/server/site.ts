// The files of the explorer. The server holds them in memory, and an export writes the same ones.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Workflow } from "../../../models/workflow/workflow.ts";
import { RmcError } from "../../base/errors.ts";
import { replaceFiles, writeProblem } from "../../host/output-file.ts";
import { packagePath } from "../../host/package.ts";
import type { FamilyInfo, ModelSource } from "../../model/family.ts";
import type { Report } from "../../results/reports.ts";
import type { Session } from "../../tools/session/session.ts";
import type { Picture } from "../../tools/session/subject.ts";
import { modelScript, playbackScript } from "./model-script.ts";
import { playbackOf } from "./playback.ts";

/** Each file's name, with its text. */
export type Site = ReadonlyMap<string, string>;

/** In the head of index.html. It tells an earlier export from someone's own site. */
const SIGNATURE = '<meta name="generator" content="rmc ui"';

/** The site that opens with a session's model, parameters and faults. */
export async function siteFor({ setup: { family, cache }, params, faults }: Session): Promise<Site> {
  const about = { name: family.name, picture: pictureFor(family), configuration: { params, faults, cache } };
  return siteWith(await modelScript(family.source as ModelSource, about));
}

/** The site that plays the runs in a scenario's report. */
export async function playbackSiteFor(report: Report): Promise<Site> {
  return siteWith(await playbackScript(report.model, playbackOf(report)));
}

function siteWith(model: string): Site {
  const assets = packagePath("dist/page");
  return new Map(readdirSync(assets).map((name) => [name, readFileSync(join(assets, name), "utf8")])).set(
    "model.js",
    model,
  );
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

function pictureFor({ source }: FamilyInfo): Picture | undefined {
  if (source?.url === "rmc:workflow") return { kind: "workflow", workflow: source.args?.[0] as Workflow };
  if (source?.url === "rmc:contract") return { kind: "contract" };
  return source?.url === "rmc:fork-intent" ? { kind: "fork-intent" } : undefined;
}
