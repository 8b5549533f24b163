import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, readFile, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { messageOf, RmcError } from "../../../base/errors.ts";
import { signalGroup } from "../child.ts";
import type { Lifetime } from "../lifetime.ts";
import { quietEnvironment } from "../sandbox.ts";
import type { NodeProgram } from "./node.ts";

function cacheFolder(): string {
  const { RMC_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  return resolve(RMC_CACHE_DIR || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "rmc"));
}

/**
 * Installs the packages locked in `pins`, unless the cache has them, and gives their project folder. The folder gets
 * its name only when it is whole, so an interrupted or concurrent install never leaves half a project.
 */
export async function install(
  pins: string,
  node: NodeProgram,
  lifetime: Lifetime,
  say: (line: string) => void,
): Promise<string> {
  const lock = await readFile(join(pins, "package-lock.json"));
  const digest = createHash("sha256").update(lock).digest("hex").slice(0, 12);
  // Native modules are built for one major version of Node.
  const project = join(cacheFolder(), `${basename(pins)}-${digest}-node${node.major}-${process.arch}`);
  if (existsSync(project)) return project;

  say(`Installing ${basename(pins)} in ${project}. A native module may take minutes to compile, once.`);
  let staging: string | undefined;
  try {
    await mkdir(dirname(project), { recursive: true });
    staging = await mkdtemp(`${project}.partial-`);
    await cp(pins, staging, { recursive: true });
    await npmCi(staging, node, lifetime);
    await rename(staging, project);
  } catch (error) {
    if (!existsSync(project)) {
      throw new RmcError("install-failed", `Could not install ${basename(pins)}: ${messageOf(error)}`);
    }
  } finally {
    if (staging) await rm(staging, { recursive: true, force: true, maxRetries: 3 });
  }
  return project;
}

async function npmCi(cwd: string, node: NodeProgram, { signal, scratch }: Lifetime): Promise<void> {
  const { execa } = await import("execa");
  signal.throwIfAborted();
  const env = quietEnvironment({ PATH: `${dirname(node.path)}${delimiter}${process.env.PATH}`, TMPDIR: scratch });
  const flags = ["--prefix", cwd, "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"];
  const npm = execa("npm", ["ci", ...flags], { cwd, env, detached: true, stdin: "ignore", reject: false });
  // The whole group, since npm starts compilers.
  const stop = () => signalGroup(npm.pid, "SIGKILL");
  signal.addEventListener("abort", stop);
  const { failed, stderr, shortMessage } = await npm.finally(() => signal.removeEventListener("abort", stop));
  if (failed) throw new Error(`"npm ci" failed.\n${stderr.slice(-4000).trim() || shortMessage}`);
}
