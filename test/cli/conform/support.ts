import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { rmc } from "../../support/cli.ts";
import { root, scratch } from "../../support/files.ts";

export const fixture = (name) => join(import.meta.dirname, "fixtures", name);

/** Runs `rmc conform --json`. `probes` and `verdicts` are by probe id. */
export async function conform(args, options) {
  const run = await rmc(["conform", "--json", ...args], options);
  if (!run.stdout) throw new Error(`rmc conform printed no report:\n${run.stderr}`);
  const report = JSON.parse(run.stdout);
  const byId = (pick) => Object.fromEntries(report.probes.map((probe) => [probe.id, pick(probe)]));
  return { ...run, report, probes: byId((probe) => probe), verdicts: byId((probe) => probe.verdict) };
}

/** Like `conform`, and also gives what `--profile` wrote. */
export async function profiled(args, options) {
  const file = join(scratch(), "profile.json");
  const run = await conform(["--profile", file, ...args], options);
  return { ...run, profile: existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : null };
}

/** Compares with a shipped profile, but for what varies with the machine or with the number of racers. */
export function expectShipped(name, measured) {
  const comparable = ({ versions, unexplained = [], ...profile }) => ({
    ...profile,
    version: Object.entries(versions)[0],
    unexplained: unexplained.map(({ probe }) => probe),
  });
  const shipped = JSON.parse(readFileSync(join(root, "profiles", `${name}.json`), "utf8"));
  expect(comparable(measured)).toEqual(comparable(shipped));
}

/** The arguments that run the adapter that breaks down in this manner. */
export const broken = (manner, flags = [], ...args) => [fixture("broken.mjs"), ...flags, "--", manner, ...args];

/** How often `step` fired with each value in a case. */
export function fired({ ledger }, step) {
  const counts = {};
  for (const { value } of ledger.filter((firing) => firing.step === step)) counts[value] = (counts[value] ?? 0) + 1;
  return counts;
}

/** A zombie that nobody has reaped yet counts as ended. */
export function isRunning(pid) {
  const { stdout } = spawnSync("ps", ["-o", "stat=", "-p", `${pid}`], { encoding: "utf8" });
  return /^\s*[^Z\s]/.test(stdout);
}

/** A file with this content, removed after the test. */
export function written(content) {
  const file = join(scratch(), "file.json");
  writeFileSync(file, content);
  return file;
}
