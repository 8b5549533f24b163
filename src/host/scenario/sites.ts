// Stacks, as the way from a call to the user's line.
import { relative } from "node:path";
import { userLine } from "../../model/model-error.ts";
import { installedPackageOf } from "../load/installed.ts";

/** A stack that is long enough to reach the user's code from inside a library. */
export function siteHere(frames = 40): Error {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = frames;
  const site = new Error();
  Error.stackTraceLimit = limit;
  return site;
}

/** The innermost package on a stack, other than rmc and the test runner. */
export function packageIn(site: Error | undefined): string | undefined {
  const names = (site?.stack ?? "").split("\n").map((frame) => installedPackageOf(frame)?.name);
  return names.find((name) => name !== undefined && !/^(rmc|@?vitest|jest)\b/.test(name));
}

export function isUsersOwn(site: Error): boolean {
  return userLine(site) !== undefined && packageIn(site) === undefined;
}

/** A place as `file:line`, from the working folder. */
export function placeOf(site: unknown): string | undefined {
  const [, file, line] = /^(.*):(\d+):\d+$/.exec(userLine(site) ?? "") ?? [];
  return file && `${relative(process.cwd(), file).replaceAll("\\", "/")}:${line}`;
}
