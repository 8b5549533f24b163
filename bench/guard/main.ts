// node dist/bench/guard/main.js [overhead] [grid] [--rounds N]
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { raceGrid } from "./grid.ts";
import { measureOverhead } from "./overhead.ts";
import { folder, loadPackages, type Packages } from "./packages.ts";

const SIZES = [2, 3, 4, 8, 16];
const RACES = 5;

type Stores = Record<string, string>;

const row = (...cells: unknown[]): void => console.log(`| ${cells.join(" | ")} |`);

function header(title: string, ...columns: string[]): void {
  console.log(`\n${title}\n`);
  row(...columns);
  console.log(`|${"---|".repeat(columns.length)}`);
}

async function overhead(packages: Packages, stores: Stores, rounds: number): Promise<void> {
  const title = `Start, interrupt and resume a three-step graph: median of ${rounds}`;
  header(title, "Store", "Durability", "Stock", "Guarded", "Overhead", "Each effect");
  const ms = (time: number): string => `${time.toFixed(2)} ms`;
  for (const [name, where] of Object.entries(stores)) {
    for (const durability of ["sync", "async"]) {
      const { stock, guarded, effect } = await measureOverhead(packages, where, durability, rounds);
      row(name, durability, ms(stock), ms(guarded), `${((guarded / stock - 1) * 100).toFixed(1)}%`, ms(effect));
    }
  }
}

/** Says whether the guarded effect fired exactly once in every race. */
async function grid(stores: Stores, scratch: string): Promise<boolean> {
  header(`How often the gated effect fired, in each of ${RACES} races`, "Store", "Racers", "Stock", "Guarded");
  const counts = (all: number[]): string => [...new Set(all)].sort((a, b) => a - b).join(" or ");
  let isOnce = true;
  for (const [name, where] of Object.entries(stores)) {
    for (const { racers, stock, guarded } of await raceGrid(
      { where, ledger: join(scratch, `${name}.ledger`) },
      SIZES,
      RACES,
    )) {
      row(name, racers, counts(stock), counts(guarded));
      isOnce &&= guarded.every((count) => count === 1);
    }
  }
  return isOnce;
}

/** The tests' own helper starts the server. It is TypeScript that the build leaves out. */
async function startPostgres(scratch: string): Promise<{ url: string; stop(): Promise<void> }> {
  const outfile = join(scratch, "postgres.mjs");
  await build({ entryPoints: [join(folder, "../../support/postgres.ts")], outfile, format: "esm", platform: "node" });
  return (await import(pathToFileURL(outfile).href)).startPostgres();
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string", default: "600" } },
});
const rounds = Number(values.rounds);
if (!(Number.isInteger(rounds) && rounds > 0) || positionals.some((name) => name !== "overhead" && name !== "grid")) {
  console.error("Usage: node dist/bench/guard/main.js [overhead] [grid] [--rounds N]");
  process.exit(2);
}
const isWanted = (name: string): boolean => positionals.length === 0 || positionals.includes(name);

const packages = await loadPackages();
const pins = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).dependencies;
console.log(
  `LangGraph.js ${pins["@langchain/langgraph"]}, Node ${process.version}, ${cpus().length} × ${cpus()[0].model}`,
);
const scratch = mkdtempSync(join(tmpdir(), "rmc-guard-bench-"));
try {
  const server = await startPostgres(scratch);
  try {
    const stores = { SQLite: join(scratch, "bench.db"), PostgreSQL: server.url };
    if (isWanted("overhead")) await overhead(packages, stores, rounds);
    if (isWanted("grid") && !(await grid(stores, scratch))) process.exitCode = 1;
  } finally {
    await server.stop();
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
