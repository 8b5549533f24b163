// Keeps the tables of docs/frameworks.md true to the runs recorded in docs/results.
//
//   node scripts/frameworks.mjs record ID -- ARGS    run `rmc conform ARGS`, and keep the result as ID
//   node scripts/frameworks.mjs                      write the tables from the recorded results
//   node scripts/frameworks.mjs check                fail if the tables are out of date
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root } from "./project.mjs";

const RESULTS = join(root, "docs/results");
const PAGE = join(root, "docs/frameworks.md");

/** Options whose values belong to one machine, and the variables that stand for them. */
const LOCAL = { python: "PYTHON", node: "NODE", project: "PROJECT", postgres: "POSTGRES_URL" };

/** What the paper reports, and the recorded probe that tests the same thing. */
const CLAIMS = [
  ["LangGraph 1.2.9 repeats recorded work after SIGKILL", "langgraph-py", "crash-resend-input"],
  ["The same, but recovering with `invoke(None)`", "langgraph-py", "crash-after-record"],
  ["LangGraph serves a fork the first answer", "langgraph-py", "fork"],
  ["LangGraph stores state that breaks its schema", "langgraph-py", "invalid-state"],
  ["Two processes can both consume one LangGraph approval", "langgraph-py-postgres", "race"],
  ["CrewAI 1.15.2 runs finished methods again", "crewai-persist", "crash-after-record"],
  ["pydantic-graph 1.107 cannot resume after a crash inside a node", "pydantic-graph", "crash-after-record"],
  ["AutoGen AgentChat 0.7.5 restores without a repeat", "autogen", "resume"],
  ["AutoGen AgentChat rejects a corrupt state", "autogen", "invalid-state"],
  ["LlamaIndex Workflows replays a step's prefix, as it documents", "llamaindex-inside-step", "resume"],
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

function tables() {
  const ids = readdirSync(RESULTS).map((file) => file.replace(/\.json$/, ""));
  const results = ids.sort().map((id) => ({ id, ...JSON.parse(readFileSync(join(RESULTS, `${id}.json`), "utf8")) }));
  const isPartial = ({ command }) => command.includes("--probe");
  const whole = results.filter((result) => !isPartial(result));
  const name = ({ id }) => `[${id}](results/${id}.json)`;
  const grid = (isShown) =>
    table(
      ["Run", ...whole[0].probes.filter(isShown).map(({ id }) => id)],
      whole.map((result) => [name(result), ...result.probes.filter(isShown).map(cell)]),
    );
  const isCrash = ({ id }) => /^(crash|recovery)-/.test(id);
  const seen = (result, probe) => [name(result), probe.id, cell(probe), probe.summary];
  const claims = CLAIMS.map(([claim, id, probeId]) => {
    const result = results.find((each) => each.id === id) ?? fail(`No result is recorded as ${id}.`);
    const probe = result.probes.find((each) => each.id === probeId);
    return [claim, ...seen(result, probe)];
  });
  const versions = (result) => Object.entries(result.versions).map((entry) => entry.join(" "));
  const columns = ["Run", "Probe", "Verdict", "Seen"];
  return {
    crashes: grid(isCrash),
    answers: grid((probe) => !isCrash(probe)),
    variations: table(
      columns,
      results.filter(isPartial).flatMap((result) => result.probes.map((probe) => seen(result, probe))),
    ),
    claims: table(["The paper", ...columns], claims),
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

function fail(message) {
  console.error(message);
  process.exit(1);
}

const [action, id, separator, ...args] = process.argv.slice(2);
if (action === "record" && /^[a-z0-9-]+$/.test(id) && separator === "--") {
  await import("./setup.mjs");
  record(id, args);
} else if (action === undefined || action === "check") {
  const generated = tables();
  const page = readFileSync(PAGE, "utf8");
  const fill = (_text, open, key, close) => [open, generated[key], close].join("\n\n");
  const fresh = formatted(page.replace(/(<!-- table: (\w+) -->).*?(<!-- end -->)/gs, fill));
  if (action === undefined) writeFileSync(PAGE, fresh);
  else if (fresh !== page) fail("docs/frameworks.md is out of date. Run: node scripts/frameworks.mjs");
} else {
  fail("Usage: node scripts/frameworks.mjs [check | record ID -- ARGS]");
}
