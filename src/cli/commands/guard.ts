import { type Command, Option } from "commander";
import { messageOf, RmcError } from "../../errors.ts";
import { listEffects, type OpenEffect, type Resolution, resolveEffect } from "../../guard/operator.ts";
import type { Store } from "../../guard/store.ts";
import { postgresStore } from "../../guard/stores/postgres.ts";
import { sqliteStore } from "../../guard/stores/sqlite.ts";
import { counted, printable, type Style, shellWord } from "../../report/style.ts";
import type { DefineCommand } from "../command.ts";
import { print, printJson, styleFor } from "../terminal.ts";

interface Flags {
  store: string;
  json?: boolean;
  run?: string;
  happened?: boolean;
  didNotHappen?: boolean;
  result?: string;
}

export const define: DefineCommand = (command) => {
  command.description("List the effects whose outcome a guard does not know, and settle them.");

  withCommonOptions(command.command("list"))
    .description("List every effect that was begun and has no recorded outcome.")
    .option("--run <id>", "only those of this run or thread")
    .action((flags: Flags) => withStore(flags, (store) => list(store, flags)));

  withCommonOptions(command.command("resolve"))
    .description("Settle an effect, once you have asked its receiver what became of its key. It runs nothing.")
    .argument("<key>", "the effect's key, from rmc guard list")
    .addOption(new Option("--happened", "the receiver acted: recovery will not fire it").conflicts("didNotHappen"))
    .addOption(new Option("--result <json>", "with --happened, what the effect returns").conflicts("didNotHappen"))
    .option("--did-not-happen", "the receiver did not, and its sender is dead: recovery will fire it")
    .action((key: string, flags: Flags) => {
      const resolution = resolutionFrom(flags);
      return withStore(flags, (store) => resolve(store, key, resolution, flags));
    });
};

function withCommonOptions(command: Command): Command {
  const store = new Option("--store <where>", "an SQLite file, or a postgres:// URL").env("RMC_GUARD_STORE");
  return command.addOption(store.makeOptionMandatory()).option("--json", "print JSON");
}

const isUrl = (where: string): boolean => /^postgres(ql)?:\/\//.test(where);

/** It creates nothing, so a mistyped name is an error and not an empty list. */
async function withStore({ store: where }: Flags, action: (store: Store) => Promise<void>): Promise<void> {
  const store = isUrl(where) ? postgresStore(where, { create: false }) : sqliteStore(where, { create: false });
  try {
    await action(store);
  } finally {
    await store.close();
  }
}

function resolutionFrom({ happened, didNotHappen, result }: Flags): Resolution {
  if (didNotHappen) return { happened: false };
  if (!happened) throw new RmcError("bad-usage", "Say what the receiver reports: --happened or --did-not-happen.");
  try {
    return { happened: true, result: result === undefined ? undefined : JSON.parse(result) };
  } catch (error) {
    throw new RmcError("bad-usage", `--result needs JSON, such as '{"id":"ch_1"}' or '"text"': ${messageOf(error)}`);
  }
}

async function list(store: Store, flags: Flags): Promise<void> {
  const effects = (await listEffects(store)).filter(({ run }) => flags.run === undefined || run === flags.run);
  if (flags.json) return printJson({ schema: 1, effects });
  if (effects.length === 0) return print("No effect is open.");
  const style = styleFor(process.stdout);
  print(table(effects, style));
  const inDoubt = effects.filter(({ status }) => status === "in-doubt").length;
  if (inDoubt === 0) return;
  // A URL may hold a password.
  const where = isUrl(flags.store) ? "URL" : printable(shellWord(flags.store));
  print(`\n${counted(inDoubt, "effect")} in doubt. Ask the receiver what became of each key, then run one of:`);
  print(`  rmc guard resolve KEY --store ${where} --happened [--result JSON]`);
  print(`  rmc guard resolve KEY --store ${where} --did-not-happen`);
}

function table(effects: readonly OpenEffect[], style: Style): string {
  const colours = { running: style.dim, retryable: style.yellow, "in-doubt": style.red };
  const rows = [
    ["STATUS", "KEY", "RUN", "EFFECT", "TRIES", "SINCE"],
    ...effects.map(({ status, key, run, name, attempts, startedAt }) =>
      [status, key, run, name, String(attempts), startedAt.replace(/\.\d+/, "")].map(printable),
    ),
  ];
  const widths = rows[0].map((_, column) => rows.reduce((most, row) => Math.max(most, row[column].length), 0));
  const lines = rows.map((row, index) => {
    const [first, ...rest] = row.map((cell, column) => cell.padEnd(widths[column]));
    const line = [index === 0 ? first : colours[effects[index - 1].status](first), ...rest].join("  ").trimEnd();
    return index === 0 ? style.bold(line) : line;
  });
  return lines.join("\n");
}

async function resolve(store: Store, key: string, resolution: Resolution, { json }: Flags): Promise<void> {
  const { run, name } = await resolveEffect(store, key, resolution);
  const { happened } = resolution;
  if (json) return printJson({ schema: 1, key, run, name, happened });
  const next = happened
    ? "happened. Recover the run to go on from there."
    : "did not happen. Recover the run to fire it.";
  print(printable(`Recorded that effect "${name}" of run "${run}" ${next}`));
}
