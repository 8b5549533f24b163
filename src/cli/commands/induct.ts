import { contract } from "../../../models/contract/index.ts";
import { RmcError } from "../../base/errors.ts";
import { renderInduction, renderProof } from "../../formats/text/induction.ts";
import { asFamily } from "../../model/configure.ts";
import type { InductionReport, ProofReport } from "../../results/reports.ts";
import { induct } from "../../tools/analysis/induction.ts";
import { PROOF_SECONDS, proveInductive } from "../../tools/proof/prove.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import {
  addCacheOption,
  addChoiceOptions,
  checkOptionsOf,
  configurationOf,
  countFor,
  type SearchFlags,
} from "../options.ts";
import { addFormatOptions, type FormatFlags, textOptions } from "../output.ts";
import { interruptible } from "../search.ts";
import { print, printJson } from "../terminal.ts";
import { addStrictOption, settleWarnings } from "../warnings.ts";

interface Flags extends SearchFlags, FormatFlags {
  readonly unbounded?: boolean;
}

export const define: DefineCommand = (command, exit) => {
  command.description(
    "Check the contract's inductive invariant on every state that satisfies it, within bounds, or prove it for all sizes.",
  );
  const limit = "refuse bounds with more states than this (default: 20,000,000)";
  addChoiceOptions(command)
    .option("--max-states <n>", limit, countFor("--max-states", 1))
    .option("--unbounded", "prove it for all parameters, with the package z3-solver")
    .option("--max-time <duration>", `with --unbounded, stop after this long (default: ${PROOF_SECONDS}s)`);
  addFormatOptions(addStrictOption(addCacheOption(command))).action(async (flags: Flags) => {
    const report = flags.unbounded ? await prove(flags) : checkWithinBounds(flags);
    if (flags.format === "json") printJson(report);
    else print(report.bounded ? renderInduction(report, textOptions()) : renderProof(report, textOptions()));
    settleWarnings(report, flags);
    exit(EXIT[report.verdict]);
  });
};

function checkWithinBounds(flags: Flags): InductionReport {
  if (flags.maxTime !== undefined) {
    throw new RmcError("bad-option", "--max-time needs --unbounded. To limit a bounded check, use --max-states.");
  }
  return induct(configurationOf(flags, asFamily(contract)), flags.maxStates, flags.cache);
}

function prove(flags: Flags): Promise<ProofReport> {
  const boundedOnly = {
    "--preset": flags.preset !== undefined,
    "--set": flags.set !== undefined,
    "--max-states": flags.maxStates !== undefined,
    "--no-cache": flags.cache === false,
  };
  const [given] = Object.entries(boundedOnly).find(([, isGiven]) => isGiven) ?? [];
  if (given !== undefined) {
    const problem = `${given} contradicts --unbounded, which covers all parameters and visits no states.`;
    throw new RmcError("bad-option", `${problem} Leave one of them out.`);
  }
  const { faults, maxTime } = checkOptionsOf(flags, asFamily(contract));
  return interruptible((signal) => proveInductive({ faults, maxTime: maxTime as number | undefined, signal }));
}
