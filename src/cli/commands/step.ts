import { printable } from "../../base/text.ts";
import { whenReady } from "../../model/not-ready.ts";
import { loadModel } from "../../tools/catalog.ts";
import { closeSessionsOf, Session } from "../../tools/session/session.ts";
import type { DefineCommand } from "../command.ts";
import { addCacheOption, addModelOptions, configurationOf, type SearchFlags } from "../options.ts";
import { stepCommands } from "../prompts/commands.ts";
import { converse } from "../prompts/converse.ts";
import { withDialogue } from "../prompts/dialogue.ts";

export const define: DefineCommand = (command) => {
  command.description(
    'Step through a model by hand. Use the arrow keys, or pipe in one action or command a line; "help" lists them.',
  );
  addCacheOption(addModelOptions(command)).action(async (name: string, flags: SearchFlags) => {
    const family = await loadModel(name);
    const session = await whenReady(() =>
      Session.begin(family, { ...configurationOf(flags, family), cache: flags.cache }),
    );
    const { starts } = session.setup;
    const title = session.faults.length === 0 ? family.name : `${family.name}, with ${session.faults.join(", ")}`;
    await withDialogue(async (dialogue) => {
      dialogue.say(dialogue.style.bold(printable(title)));
      for (const note of session.setup.instance.overridden ?? []) dialogue.say(note);
      if (starts > 1) dialogue.say(`This is the first of ${starts} initial states; "start N" picks another.`);
      await converse(dialogue, session, stepCommands(dialogue, name));
    }).finally(() => closeSessionsOf(family));
  });
};
