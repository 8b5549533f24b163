import { resolve } from "node:path";
import { RmcError, unknownChoice } from "../../base/errors.ts";
import { hidePasswords } from "../../base/passwords.ts";
import { toMilliseconds } from "../../base/units.ts";
import { commandLine, type FlagValues } from "../../formats/text/command.ts";
import { checkOutput, writeOutput } from "../../host/output-file.ts";
import { canRedraw, replaceProgress, showProgress } from "../../host/progress-line.ts";
import { usableCores } from "../../host/threads.ts";
import { type Baseline, changesFrom, readBaseline } from "../../tools/conform/baseline.ts";
import { databasesOn, postgresUrl, withoutPassword } from "../../tools/conform/databases.ts";
import { withLifetime } from "../../tools/conform/lifetime.ts";
import { PROBES } from "../../tools/conform/probes/index.ts";
import { type MeasuredRuntime, PROFILE_FILE, toProfile } from "../../tools/conform/profile.ts";
import { type ConformReport, gravest, type ProbeVerdict } from "../../tools/conform/report.ts";
import { conform } from "../../tools/conform/run.ts";
import { builtInAdapters } from "../../tools/conform/setup/catalog.ts";
import { type AdapterChoice, prepare } from "../../tools/conform/setup/prepare.ts";
import { renderChanges, renderConformReport } from "../../tools/conform/text.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import { countOf, splitSetting } from "../options.ts";
import { printNote } from "../output.ts";
import { print, printJson, styleFor } from "../terminal.ts";

interface Options extends Omit<AdapterChoice, "pinnedCommand"> {
  probe?: string[];
  fault?: string[];
  set?: string[];
  durability?: string;
  postgres?: string;
  racers?: string;
  jobs?: string;
  timeout?: string;
  baseline?: string;
  profile?: string;
  verbose?: boolean;
  json?: boolean;
}

const EXIT_CODES: Record<ProbeVerdict, number> = {
  error: EXIT.error,
  violates: EXIT.violated,
  documented: EXIT.holds,
  window: EXIT.holds,
  conforms: EXIT.holds,
  unsupported: EXIT.inconclusive,
};

const listed = (text: string, earlier: string[] = []) => [...earlier, ...text.split(",").map((item) => item.trim())];

export const define: DefineCommand = (command, exit) => {
  const probes = PROBES.map(({ id, does }) => `  ${id.padEnd(21)}${does}`);
  command
    .description("Probe a real framework with real kills and real races, against a ledger kept outside it.")
    .argument("<adapter>", `${[...builtInAdapters().keys()].join(", ")}, or your own adapter's file`)
    .argument("[args...]", "arguments for your own adapter, after --")
    .option("--probe <id>", "run only this probe (repeat it, or use commas)", listed)
    .option("--project <dir>", "test the packages installed in this folder (default: the current one)")
    .addOption(command.createOption("--install", "test pinned npm packages, installed in a cache").conflicts("project"))
    .option("--python <program>", "the Python that has the framework (default: .venv, or python3)")
    .option("--node <program>", "the Node.js that runs the adapter (default: this one)")
    .option("--postgres <url>", "use this server as the store; each case gets a database of its own")
    .option("--durability <mode>", "short for --set durability=MODE: sync, async or exit")
    .option("--set <name=value>", "choose one of the adapter's settings (repeat it)", listed)
    .option("--guard", "put rmc's guard under the framework")
    .option("--fault <name>", "plant a fault in the reference runtime (repeat it, or use commas)", listed)
    .option("--racers <n>", "processes in the race probe, 2 to 16 (default: 2)")
    .option("--jobs <n>", "cases to run at once (default: one for each core, at most 8)")
    .option("--timeout <duration>", "how long an adapter may stay silent (default: 60s)")
    .option("--baseline <file>", "fail only if a verdict differs from this earlier --json report")
    .option("--profile <file>", "write the measured runtime settings, for rmc verify --runtime")
    .option("--verbose", "show the timeline of every case")
    .option("--json", "print the report as JSON")
    .addHelpText("after", `\nProbes:\n${probes.join("\n")}\n\nTry: rmc conform reference --fault fork-ignored`)
    .action(async (adapter: string, args: string[], options: Options) =>
      exit(await run({ ...options, adapter, args })),
    );
};

async function run(options: Options): Promise<number> {
  if (process.platform === "win32") {
    throw new RmcError("unsupported-platform", "rmc conform needs POSIX signals. On Windows, run it under WSL.");
  }
  const baseline = options.baseline === undefined ? null : await readBaseline(options.baseline);
  if (options.profile && options.baseline && resolve(options.profile) === resolve(options.baseline)) {
    throw new RmcError("bad-option", "--profile would overwrite the baseline. Give it a file of its own.");
  }
  if (options.profile !== undefined) checkOutput(options.profile, PROFILE_FILE);
  const { report: raw, measured } = await probe(options);
  const report = withoutPasswords(raw);

  if (options.json) printJson(report);
  else print(renderConformReport(report, styleFor(process.stdout), options.verbose ?? false));
  const { verdict } = gravest(report.probes);
  if (options.profile !== undefined) saveProfile(options.profile, report, measured);
  if (!baseline || verdict === "error") return EXIT_CODES[verdict];
  return compare(baseline, report, options);
}

function probe(options: Options): ReturnType<typeof conform> {
  const ids = PROBES.map(({ id }) => id);
  for (const id of options.probe ?? []) if (!ids.includes(id)) throw unknownChoice("probe", id, ids);
  const probes = PROBES.filter(({ id }) => options.probe?.includes(id) ?? true);
  const racers = countOf(options.racers ?? "2", "--racers", 2, 16);
  const jobs = countOf(options.jobs ?? `${Math.min(usableCores(), 8)}`, "--jobs", 1, 64);
  const timeoutMs = toMilliseconds(options.timeout ?? "60s", "--timeout");
  if (timeoutMs < 1 || timeoutMs > 86_400_000) throw new RmcError("bad-option", "--timeout must be 1ms to 24h.");
  const server = options.postgres === undefined ? null : postgresUrl(options.postgres);
  const settings = settingsOf(options);
  const faults = [...new Set(options.fault)];

  return withLifetime(async (lifetime) => {
    const pinnedCommand = commandFor(options, { install: true, project: undefined });
    const { launch, project } = await prepare({ ...options, pinnedCommand }, lifetime, printNote);
    const databases = server && databasesOn(server, project);
    let finished = 0;
    const onProbe = () => canRedraw() && showProgress([`Probing… ${finished++} of ${probes.length} done`]);
    const command = (id?: string) => commandFor(options, id === undefined ? {} : { probe: id });
    onProbe();
    return conform(
      { ...lifetime, launch, project, databases, settings, faults, timeoutMs },
      { name: options.adapter, probes, racers, jobs, command, onProbe },
    ).finally(() => replaceProgress());
  });
}

/** An adapter may repeat the store's URL in any message. */
function withoutPasswords(report: ConformReport): ConformReport {
  const hide = (_: string, value: unknown) => (typeof value === "string" ? hidePasswords(value, process.argv) : value);
  return JSON.parse(JSON.stringify(report, hide));
}

function compare(baseline: Baseline, report: ConformReport, { baseline: file = "", json }: Options): number {
  if (baseline.framework !== report.framework) {
    throw new RmcError("bad-baseline", `${file} is a baseline for ${baseline.framework}, not for ${report.framework}.`);
  }
  const changes = changesFrom(baseline, report);
  const stream = json ? process.stderr : process.stdout;
  stream.write(`${renderChanges(changes, file, styleFor(stream))}\n`);
  return changes.length > 0 ? EXIT.violated : EXIT.holds;
}

function saveProfile(file: string, report: ConformReport, measured: MeasuredRuntime): void {
  if (gravest(report.probes).verdict === "error") {
    printNote(`${file} was not written, because a probe ended in an error.`);
    return;
  }
  const profile = toProfile(report, measured);
  writeOutput(file, `${JSON.stringify(profile, null, 2)}\n`, PROFILE_FILE);
  const fields = Object.entries(profile.runtime).map((entry) => entry.join(": "));
  printNote(`Wrote ${file} (${fields.join(", ") || "these probes measure no setting"}).`);
  printNote(`Check a workflow on it with: ${commandLine(["verify", "FILE"], { runtime: file })}`);
}

function settingsOf({ set = [], durability }: Options): Record<string, string> {
  const pairs = set.map((text) => splitSetting(text, "durability=sync").map((part) => part.trim()));
  return { ...Object.fromEntries(pairs), ...(durability !== undefined && { durability }) };
}

/** The command that repeats this run, with `changes` and with no password. */
function commandFor(options: Options, changes: FlagValues): string {
  const { adapter, args, install, guard, project, python, node, durability, racers, timeout } = options;
  const postgres = options.postgres && withoutPassword(postgresUrl(options.postgres));
  const [set, fault, probe] = [options.set, options.fault, options.probe].map((list) => list?.join(","));
  const flags = { install, guard, project, python, node, postgres, durability, set, fault, racers, timeout, probe };
  return commandLine(["conform", adapter], { ...flags, ...changes }, args);
}
