// Everything in fixtures/ was written by, or for, the release 93fd4f4. Never edit or regenerate it: users hold such files.
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const fixtures = join(import.meta.dirname, "fixtures");

export const stored = (path) => JSON.parse(readFileSync(join(fixtures, path), "utf8"));
