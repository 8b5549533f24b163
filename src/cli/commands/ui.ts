import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { printable } from "../../base/text.ts";
import { configure } from "../../model/configure.ts";
import type { Checkable, FamilyInfo } from "../../model/family.ts";
import { loadModel } from "../../tools/catalog.ts";
import { Session } from "../../tools/session/session.ts";
import { serveSite, USUAL_PORT } from "../../web/server/server.ts";
import { exportSite, playbackSiteFor, type Site, siteFor } from "../../web/server/site.ts";
import type { DefineCommand } from "../command.ts";
import {
  addCacheOption,
  addModelOptions,
  type ChoiceFlags,
  configurationOf,
  countFor,
  splitSetting,
} from "../options.ts";
import { interruptible, watchedCheck } from "../search.ts";
import { print } from "../terminal.ts";

interface Flags extends ChoiceFlags {
  readonly port?: number;
  readonly open: boolean;
  readonly cache: boolean;
  readonly export?: string;
}

export const define: DefineCommand = (command) => {
  command.description(
    "Explore a model in the browser: step through it, see its states and its faults, and take the lessons. For a scenario, it plays each counterexample.",
  );
  addCacheOption(addModelOptions(command))
    .option(
      "--port <n>",
      `listen on this port of 127.0.0.1; 0 for any (default: ${USUAL_PORT}, or any if it is busy)`,
      countFor("--port", 0, 65535),
    )
    .option("--no-open", "do not open a browser")
    .addOption(
      command.createOption("--export <dir>", "write a static site to this folder, and serve nothing").conflicts("port"),
    )
    .action(async (name: string, flags: Flags) => {
      const site = await siteOf(await loadModel(name), flags);
      if (flags.export !== undefined) {
        exportSite(site, flags.export);
        return print(printable(`Open ${join(flags.export, "index.html")}, or put its folder on any web server.`));
      }
      const { url, close } = await serveSite(site, flags.port);
      await interruptible(async (signal) => {
        print(`The explorer is at ${url}\nPress Ctrl-C to stop.`);
        if (flags.open) openBrowser(url);
        await once(signal, "abort");
      });
      close();
    });
};

/** The page cannot run a scenario, so that is searched here. */
async function siteOf(loaded: Checkable & FamilyInfo, flags: Flags): Promise<Site> {
  const { withSettings } = loaded;
  // The id of a workflow's step may have a `=` in it, and a value never does.
  const settings =
    withSettings && (flags.set ?? []).map((setting) => splitSetting(setting, "runtime.workers=3", /^(.+)=([^=]*)$/s));
  const family = settings ? withSettings(Object.fromEntries(settings)) : loaded;
  const options = { ...configurationOf(settings ? { ...flags, set: [] } : flags, family), cache: flags.cache };
  if (!configure(family, options).definition.dynamics.isAsync) return siteFor(Session.start(family, options));
  return playbackSiteFor(await watchedCheck(family, options));
}

/** The address is on the screen already, so a machine with no browser is no error. */
function openBrowser(url: string): void {
  const openers: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer" };
  spawn(openers[process.platform] ?? "xdg-open", [url], { stdio: "ignore", detached: true })
    .on("error", () => print("Could not start a browser; open the address yourself."))
    .unref();
}
