// `npm start -- ARGS` is `rmc ARGS`. With no arguments it gives a short tour.
await import("./setup.mjs");
process.chdir(process.env.INIT_CWD ?? ".");
const { main } = await import("../dist/src/cli/program.js");

const NEXT = `
Those violations are the point: the fault was switched on to show them. Try next:

  npm start -- explore                  the same contract with no fault: everything holds
  npm start -- faults                   every fault, parameter and property
  npm start -- matrix                   which fault breaks which property
  npm start -- explore --preset paper   7.4 million states, on all cores
  npm start -- --help                   every command`;

const args = process.argv.slice(2);
if (args.length > 0) {
  process.exitCode = await main(args);
} else {
  const tour = ["explore", "--fault", "replay-on-crash"];
  console.log(`$ rmc ${tour.join(" ")}\n`);
  const foundViolations = (await main(tour)) === 1;
  if (foundViolations) console.log(NEXT);
  process.exitCode = foundViolations ? 0 : 2;
}
