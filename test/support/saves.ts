import * as fs from "node:fs";
import { join } from "node:path";

/** The depth of the search that is saved in a folder, or -1. */
export const savedDepth = (folder) => {
  const path = join(folder, "search.json");
  return fs.existsSync(path) ? JSON.parse(fs.readFileSync(path, "utf8")).search.ledger.levels.length - 2 : -1;
};
