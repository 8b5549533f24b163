// Keeps the tables of docs/frameworks.md, and the shipped profiles, true to the runs recorded in docs/results.
//
//   node scripts/frameworks.mjs record ID -- ARGS    run `rmc conform ARGS`, and keep the result as ID
//   node scripts/frameworks.mjs                      write the tables and profiles from the recorded results
//   node scripts/frameworks.mjs check                fail if any of them is out of date
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { root } from "./project.mjs";

const RESULTS = join(root, "docs/results");
const PAGE = join(root, "docs/frameworks.md");
const PROFILES = join(root, "profiles");

/** Options whose values belong to one machine, and the variables that stand for them. */
const LOCAL = { python: "PYTHON", node: "NODE", project: "PROJECT", postgres: "POSTGRES_URL" };

/** What the paper reports, the recorded probe that tests the same thing, and the version that the claim is about. */
const CLAIMS = [
  ["LangGraph repeats recorded work after SIGKILL", "langgraph-py", "crash-resend-input", "1.2.9"],
  ["The same claim, probed with `invoke(None)` as the recovery", "langgraph-py", "crash-after-record", "1.2.9"],
  ["LangGraph serves a fork the first answer", "langgraph-py", "fork", "1.2.9"],
  ["LangGraph stores state that breaks its schema", "langgraph-py", "invalid-state", "1.2.9"],
  ["Two processes can both consume one LangGraph approval", "langgraph-py-postgres", "race", "1.2.9"],
  ["CrewAI runs finished methods again", "crewai-persist", "crash-after-record", "1.15.2"],
  ["pydantic-graph cannot resume after a crash inside a node", "pydantic-graph", "crash-after-record", "1.107"],
  ["AutoGen AgentChat restores without a repeat", "autogen", "resume", "0.7.5"],
  ["AutoGen AgentChat rejects a corrupt state", "autogen", "invalid-state", "0.7.5"],
  ["LlamaIndex Workflows replays a step's prefix, as it documents", "llamaindex-inside-step", "resume", "2.22.2"],
];

const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

function record(id, args) {
  const scratch = mkdtempSync(join(tmpdir(), "rmc-record-"));
  process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
  const profile = join(scratch, "profile.json");
  const command = [join(root, "dist/esm/bin.js"), "conform", ...args, "--json", "--profile", profile];
  const options = { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"], maxBuffer: 2 ** 28 };
  const { status, stdout } = spawnSync(process.execPath, command, options);
  if (status !== 0 && status !== 1) {
    const broken = stdout ? JSON.parse(stdout).probes.find(({ verdict }) => verdict === "error") : undefined;
    if (broken) console.error(`${broken.id}: ${broken.summary}\n${broken.stderr}`);
    fail("The run did not complete, so it was not recorded.");
  }
  const { schema, framework, versions, store, settings, racers, probes, ...report } = JSON.parse(stdout);
  const local = new RegExp(`--(${Object.keys(LOCAL).join("|")}) ('[^']*'|\\S+)`, "g");
  const portable = report.command.replace(local, (_text, name) => `--${name} "$${LOCAL[name]}"`);
  const verdicts = probes.map(({ cases: _cases, command: _command, ...verdict }) => verdict);
  const { runtime, unexplained } = readJson(profile);
  const run = { schema, framework, versions, store, settings, racers, command: portable };
  const result = { ...run, runtime, unexplained, probes: verdicts };
  mkdirSync(RESULTS, { recursive: true });
  writeFileSync(join(RESULTS, `${id}.json`), `${JSON.stringify(result, null, 2)}\n`);
}

function table(header, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(header), `|${"---|".repeat(header.length)}`, ...rows.map(line)].join("\n");
}

function cell({ verdict, adapterStorage, documented }) {
  if (verdict === "unsupported") return "–";
  const word = { violates: "**violates**", documented: `[documented](${documented?.url})` }[verdict] ?? verdict;
  return adapterStorage ? `${word}†` : word;
}

function recorded() {
  const ids = readdirSync(RESULTS).map((file) => file.replace(/\.json$/, ""));
  return ids.sort().map((id) => ({ id, ...readJson(join(RESULTS, `${id}.json`)) }));
}

const isWhole = ({ command }) => !command.includes("--probe");

/** What `--profile` wrote in that run. */
function profileOf({ id, framework, versions, store, settings, runtime, unexplained }) {
  if (!runtime) fail(`docs/results/${id}.json has no measured settings. Record it again.`);
  return { schema: 1, kind: "rmc-runtime-profile", framework, versions, store, settings, runtime, unexplained };
}

function profileRow({ id, versions, store, settings, runtime, unexplained = [] }) {
  const listed = (items) => items.join(", ") || "–";
  const assigned = (values) => Object.entries(values).map(([name, value]) => `${name}=${value}`);
  return [
    `[\`${id}\`](../profiles/${id}.json)`,
    Object.entries(versions)[0].join(" "),
    listed([store, ...assigned(settings)]),
    listed(assigned(runtime).sort()),
    listed(unexplained.map(({ probe }) => probe)),
  ];
}

/** The version that a claim is about, and the one that was run. A claim about 1.107 is answered by a run of 1.107.1. */
function versionCells({ versions }, claimed) {
  const [ran] = Object.values(versions);
  return [claimed, `${ran}.`.startsWith(`${claimed}.`) ? ran : `**${ran}, another version**`];
}

function tables(results) {
  const whole = results.filter(isWhole);
  const name = ({ id }) => `[${id}](results/${id}.json)`;
  const grid = (isShown) =>
    table(
      ["Run", ...whole[0].probes.filter(isShown).map(({ id }) => id)],
      whole.map((result) => [name(result), ...result.probes.filter(isShown).map(cell)]),
    );
  const isCrash = ({ id }) => /^(crash|recovery)-/.test(id);
  const seen = (result, probe) => [name(result), probe.id, cell(probe), probe.summary];
  const claims = CLAIMS.map(([claim, id, probeId, version]) => {
    const result = results.find((each) => each.id === id) ?? fail(`No result is recorded as ${id}.`);
    const probe = result.probes.find((each) => each.id === probeId);
    return [claim, ...versionCells(result, version), ...seen(result, probe)];
  });
  const versions = (result) => Object.entries(result.versions).map((entry) => entry.join(" "));
  const columns = ["Run", "Probe", "Verdict", "Seen"];
  return {
    crashes: grid(isCrash),
    answers: grid((probe) => !isCrash(probe)),
    variations: table(
      columns,
      results.flatMap((result) => (isWhole(result) ? [] : result.probes.map((probe) => seen(result, probe)))),
    ),
    claims: table(["The paper says", "Its version", "Version run", ...columns], claims),
    profiles: table(
      ["Name", "Version", "Store and adapter settings", "Measured", "Unexplained"],
      whole.map(profileRow),
    ),
    runs: table(
      ["Run", "Store", "Versions", "Command"],
      results.map((result) => [name(result), result.store, versions(result).join(", "), `\`${result.command}\``]),
    ),
  };
}

/** The page as the project's formatter leaves it. */
function formatted(input) {
  const biome = [join(root, "node_modules/@biomejs/biome/bin/biome"), "format", `--stdin-file-path=${PAGE}`];
  return execFileSync(process.execPath, biome, { cwd: root, input, encoding: "utf8" });
}

/** What each generated file should hold, by its path. */
function generated() {
  const results = recorded();
  const profiles = results
    .filter(isWhole)
    .map((result) => [join(PROFILES, `${result.id}.json`), `${JSON.stringify(profileOf(result), null, 2)}\n`]);
  const filled = tables(results);
  const fill = (_text, open, key, close) => [open, filled[key], close].join("\n\n");
  const page = readFileSync(PAGE, "utf8").replace(/(<!-- table: (\w+) -->).*?(<!-- end -->)/gs, fill);
  return new Map([[PAGE, formatted(page)], ...profiles]);
}

function write(files) {
  rmSync(PROFILES, { recursive: true, force: true });
  mkdirSync(PROFILES);
  for (const [file, text] of files) writeFileSync(file, text);
}

function check(files) {
  const shipped = existsSync(PROFILES) ? readdirSync(PROFILES).map((name) => join(PROFILES, name)) : [];
  const isStale = (file) => !existsSync(file) || readFileSync(file, "utf8") !== files.get(file);
  const stale = [...new Set([...files.keys(), ...shipped])].filter(isStale).map((file) => relative(root, file));
  if (stale.length > 0) fail(`Out of date: ${stale.join(", ")}. Run: node scripts/frameworks.mjs`);
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

const [action, id, separator, ...args] = process.argv.slice(2);
if (action === "record" && /^[a-z0-9-]+$/.test(id) && separator === "--") {
  await import("./setup.mjs");
  record(id, args);
} else if (action === undefined) {
  write(generated());
} else if (action === "check") {
  check(generated());
} else {
  fail("Usage: node scripts/frameworks.mjs [check | record ID -- ARGS]");
}
