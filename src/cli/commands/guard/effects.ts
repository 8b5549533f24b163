// rmc guard list, and rmc guard resolve.
import type { Command } from "commander";
import { RmcError } from "../../../base/errors.ts";
import { counted, printable } from "../../../base/text.ts";
import { listEffects, type OpenEffect, type Resolution, resolveEffect } from "../../../guard/operator.ts";
import type { Store } from "../../../guard/store.ts";
import { print, printJson } from "../../terminal.ts";
import { parseResult } from "./result.ts";
import { addStoreOptions, commandOn, type StoreFlags, withStore } from "./store.ts";
import { printStatuses } from "./table.ts";

interface Flags extends StoreFlags {
  run?: string;
  happened?: boolean;
  didNotHappen?: boolean;
  result?: string;
}

export function defineEffectCommands(guard: Command): void {
  addStoreOptions(guard.command("list"))
    .description("List every effect that was begun and has no recorded outcome.")
    .option("--run <id>", "only those of this run or thread")
    .action((flags: Flags) => withStore(flags, (store) => list(store, flags)));

  addStoreOptions(guard.command("resolve"))
    .description("Settle an effect, once you have asked its receiver what became of its key. It runs nothing.")
    .argument("<key>", "the effect's key, from rmc guard list")
    .addOption(
      guard.createOption("--happened", "the receiver acted: recovery will not fire it").conflicts("didNotHappen"),
    )
    .addOption(
      guard.createOption("--result <json>", "with --happened, what the effect returns").conflicts("didNotHappen"),
    )
    .option("--did-not-happen", "the receiver did not, and its sender is dead: recovery will fire it")
    .action((key: string, flags: Flags) => {
      const resolution = resolutionFrom(flags);
      return withStore(flags, (store) => resolve(store, key, resolution, flags));
    });
}

function resolutionFrom({ happened, didNotHappen, result }: Flags): Resolution {
  if (didNotHappen) return { happened: false };
  if (!happened) throw new RmcError("bad-usage", "Say what the receiver reports: --happened or --did-not-happen.");
  return { happened: true, result: result === undefined ? undefined : parseResult(result) };
}

async function list(store: Store, flags: Flags): Promise<void> {
  const effects = (await listEffects(store)).filter(({ run }) => flags.run === undefined || run === flags.run);
  if (flags.json) return printJson({ schema: 1, effects });
  if (effects.length === 0) return print("No effect is open.");
  printStatuses(["STATUS", "KEY", "RUN", "EFFECT", "TRIES", "SINCE"], effects.map(rowOf));
  const inDoubt = effects.filter(({ status }) => status === "in-doubt").length;
  if (inDoubt === 0) return;
  print(`\n${counted(inDoubt, "effect")} in doubt. Ask the receiver what became of each key, then run one of:`);
  print(`  ${commandOn(flags, ["resolve", "KEY"], { happened: true })}`);
  print(`  ${commandOn(flags, ["resolve", "KEY"], { didNotHappen: true })}`);
  print("With --happened, --result JSON gives what the effect returns.");
}

function rowOf({ status, key, run, name, attempts, startedAt }: OpenEffect): string[] {
  return [status, key, run, name, String(attempts), startedAt.replace(/\.\d+/, "")];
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
