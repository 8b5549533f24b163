// Serves a site from memory, to this machine only. It never reads a file for a request.
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname } from "node:path";
import { messageOf, RmcError } from "../../base/errors.ts";
import type { Site } from "./site.ts";

export const USUAL_PORT = 7373;
const HOST = "127.0.0.1";
const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

/** Listens on the given port. With none, it takes the usual one, or any if that is busy. */
export async function serveSite(site: Site, port?: number): Promise<{ url: string; close(): void }> {
  const server = createServer((request, response) => answer(site, request, response));
  if (port === undefined) await listen(server, USUAL_PORT).catch(() => listen(server, 0));
  else await listen(server, port);
  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}/`,
    close: () => server.close().closeAllConnections(),
  };
}

async function listen(server: Server, port: number): Promise<void> {
  try {
    await once(server.listen(port, HOST), "listening");
  } catch (error) {
    const isBusy = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    const problem = isBusy
      ? `Port ${port} is already in use.`
      : `Could not listen on port ${port}: ${messageOf(error)}.`;
    const advice = "Choose another with --port, or use --port 0 for any free one.";
    throw new RmcError(isBusy ? "port-in-use" : "cannot-listen", `${problem} ${advice}`, { cause: error });
  }
}

function answer(site: Site, { method, url = "", headers }: IncomingMessage, response: ServerResponse): void {
  const send = (status: number, body: string, type = "text/plain"): void => {
    response.writeHead(status, {
      "content-type": `${type}; charset=utf-8`,
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
      // Otherwise any site that the user visits could load model.js as a script, and read the model.
      "cross-origin-resource-policy": "same-origin",
      allow: "GET, HEAD",
    });
    response.end(body);
  };
  const path = url.split("?")[0];
  const name = path === "/" ? "index.html" : path.slice(1);
  const file = site.get(name);
  // Another site can point its own name at this machine, but the browser then sends that name.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(headers.host ?? ""))
    send(403, "This server answers only to localhost.\n");
  else if (method !== "GET" && method !== "HEAD") send(405, "Only GET and HEAD are allowed.\n");
  else if (file === undefined) send(404, "Not found.\n");
  else send(200, file, TYPES[extname(name)]);
}
