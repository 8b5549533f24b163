// What happens when stdout or stderr cannot take what is written to it.
import { fstatSync, writeFileSync } from "node:fs";

/** The reader went away, as in `rmc … | head`. That changes no verdict. */
const CLOSED = ["EPIPE", "ECONNRESET"];

/** Calls `onFailure` if any output is lost, unless it is because nobody reads it. */
export function watchStreams(onFailure: (error: Error) => void): void {
  // Without a listener, a write past `ulimit -f` can kill the process where it should fail.
  process.on("SIGXFSZ", () => {});
  for (const stream of [process.stdout, process.stderr]) {
    if (fstatSync(stream.fd).isFile()) stream._write = wholeWriter(stream.fd);
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (!CLOSED.includes(error.code ?? "")) onFailure(error);
    });
  }
}

/** Node writes to a redirected stream with one system call, and drops what did not fit. */
function wholeWriter(fd: number): NodeJS.WriteStream["_write"] {
  return (chunk: Buffer, _encoding, done) => {
    try {
      writeFileSync(fd, chunk);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}
