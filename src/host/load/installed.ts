// What can be told of a package from its folder.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

interface Manifest {
  readonly name?: string;
  readonly version?: string;
  readonly type?: string;
  readonly dependencies?: object;
  readonly optionalDependencies?: object;
  readonly peerDependencies?: object;
  readonly os?: unknown;
  readonly cpu?: unknown;
}

/** The innermost package on a path, if the path is in a `node_modules`. */
export function installedPackageOf(file: string): { folder: string; name: string } | undefined {
  const [, folder, name] = /^(.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+))[\\/]/.exec(file) ?? [];
  return folder === undefined ? undefined : { folder, name: name.replace("\\", "/") };
}

/** Prisma copies its runtime to beside a generated client. For such a file this gives the original, and else the file. */
export function originalOf(file: string): string {
  const [, folder, rest] = /^(.*)[\\/](runtime[\\/][\w.-]+\.js)$/.exec(file) ?? [];
  const isCopy = folder !== undefined && manifestIn(folder).name?.startsWith("prisma-client-");
  return isCopy ? resolve("node_modules/@prisma/client", rest) : file;
}

export function manifestIn(folder: string): Manifest {
  const path = join(folder, "package.json");
  return existsSync(path) ? JSON.parse(new TextDecoder().decode(readFileSync(path))) : {};
}

/** Whether Node takes a file for an ES module. `known` keeps that for each package. */
export function isEsModule(file: string, known = new Map<string, boolean>()): boolean {
  if (/\.[cm][jt]s$/.test(file)) return /\.m[jt]s$/.test(file);
  let folder = dirname(file);
  while (!existsSync(join(folder, "package.json")) && folder !== dirname(folder)) folder = dirname(folder);
  if (!known.has(folder)) known.set(folder, manifestIn(folder).type === "module");
  return known.get(folder) as boolean;
}
