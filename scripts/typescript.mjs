// With `node --import`, lets Node 20 run the TypeScript source.
import { register } from "node:module";

register("./typescript-hooks.mjs", import.meta.url);
