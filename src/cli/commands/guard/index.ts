import type { DefineCommand } from "../../command.ts";
import { defineEffectCommands } from "./effects.ts";
import { defineRunCommands } from "./runs.ts";

export const define: DefineCommand = (command) => {
  command.description("See where a guard's runs stand, settle effects whose outcome it does not know, and prune.");
  defineRunCommands(command);
  defineEffectCommands(command);
};
