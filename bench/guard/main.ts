// node dist/bench/guard/main.js [overhead] [parallel] [grid] [stuck] [--rounds N] [--against CHECKOUT]
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startPostgres } from "../postgres.ts";
import { raceGrid } from "./grid.ts";
import { measureOverhead } from "./overhead.ts";
import { folder, loadPackages, type Packages } from "./packages.ts";
import { timeParallel, timeStuck } from "./scale.ts";
import { loadBuild } from "./workflow.ts";

const PARTS = ["overhead", "parallel", "grid", "stuck"];
const SIZES = [2, 3, 4, 8, 16];
const RACES = 5;

type Stores = Record<string, string>;

const row = (...cells: unknown[]): void => console.log(`| ${cells.join(" | ")} |`);

function header(title: string, ...columns: string[]): void {
  console.log(`\n${title}\n`);
  row(...columns);
  console.log(`|${"---|".repeat(columns.length)}`);
}

const ms = (time: number): string => `${time.toFixed(2)} ms`;

async function overhead(packages: Packages, stores: Stores, rounds: number, against?: string): Promise<void> {
  const other = against === undefined ? undefined : await loadBuild(against);
  const title = `A call that starts or resumes a three-step graph: median of ${rounds}`;
  const compared = other ? ["Other build adds", "Other build's effect"] : [];
  header(title, "Store", "Durability", "Stock call", "The guard adds", "Each effect adds", ...compared);
  for (const [name, where] of Object.entries(stores)) {
    for (const durability of ["sync", "async"]) {
      const { stock, added } = await measureOverhead(packages, where, durability, rounds, other);
      row(name, durability, ms(stock), ...added.flatMap(({ call, effect }) => [ms(call), ms(effect)]));
    }
  }
}

async function parallel(packages: Packages, stores: Stores): Promise<void> {
  header("Effects under one Promise.all: median of 7", "Store", "Under", "300", "3,000", "Ratio (at most 15)");
  for (const [name, where] of Object.entries(stores)) {
    for (const form of ["createGuard", "LangGraph.js"] as const) {
      const [few, many] = await timeParallel(packages, where, form, [300, 3000]);
      row(name, form, ms(few), ms(many), (many / few).toFixed(1));
    }
  }
}

async function stuck(packages: Packages, stores: Stores): Promise<void> {
  header("Listing 100 stuck runs among a million finished ones", "Store", "First", "Median of 21 (under 100 ms)");
  for (const [name, where] of Object.entries(stores)) {
    const { first, usual } = await timeStuck(packages, where);
    row(name, ms(first), ms(usual));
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

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string", default: "600" }, against: { type: "string" } },
});
const rounds = Number(values.rounds);
if (!(Number.isInteger(rounds) && rounds > 0) || positionals.some((name) => !PARTS.includes(name))) {
  console.error(
    "Usage: node dist/bench/guard/main.js [overhead] [parallel] [grid] [stuck] [--rounds N] [--against CHECKOUT]",
  );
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
    if (isWanted("overhead")) await overhead(packages, stores, rounds, values.against);
    if (isWanted("parallel")) await parallel(packages, stores);
    if (isWanted("grid") && !(await grid(stores, scratch))) process.exitCode = 1;
    if (isWanted("stuck")) await stuck(packages, stores);
  } finally {
    await server.stop();
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
