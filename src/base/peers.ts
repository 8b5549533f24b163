import { RmcError } from "./errors.ts";

/** package.json accepts any release of a peer, so that rmc installs in a project that does not use the two together. */
export function requirePeer(name: string, version: string, first: string, user = `rmc/${name}`): void {
  if (version.localeCompare(first, "en", { numeric: true }) >= 0) return;
  const problem = `${user} needs ${name} ${first} or later, and this is ${version}.`;
  throw new RmcError("unsupported", `${problem} Run: npm install --save-dev "${name}@>=${first}"`);
}
