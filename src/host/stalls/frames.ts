import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import { printable } from "../../base/text.ts";
import { installedPackageOf } from "../load/installed.ts";
import { packageManifest, packagePath } from "../package.ts";

const MOST_FRAMES = 4;
const OWN_CODE = packagePath("dist/");
const OWN_PACKAGES = Object.keys(packageManifest().dependencies);
/** An `async` frame only waits for the others. */
const FRAME = /^\s+at (?!async )(?:(.*?) \()?(.+:\d+:\d+)\)?$/;

/** The innermost calls of a stack that are in the user's files, or failing that in a package that is not ours. */
export function modelFrames(stack: string): string[] {
  const foreign = stack.split("\n").flatMap((line) => {
    const [, name, place = ""] = FRAME.exec(line) ?? [];
    const path = place.startsWith("file:") ? fileURLToPath(place) : place;
    const isOurs = path.startsWith(OWN_CODE) || OWN_PACKAGES.includes(installedPackageOf(path)?.name ?? "");
    if (isOurs || !isAbsolute(path)) return [];
    return [{ name: name?.replace(/^(Object|Array)\./, ""), path }];
  });
  const users = foreign.filter(({ path }) => installedPackageOf(path) === undefined);
  return (users.length > 0 ? users : foreign)
    .slice(0, MOST_FRAMES)
    .map(({ name, path }) => (name ? `${name} (${path})` : path));
}

/** Frames as the lines of a stack. */
export function renderFrames(frames: readonly string[]): string {
  return frames.map((frame) => `    at ${printable(frame)}`).join("\n");
}
