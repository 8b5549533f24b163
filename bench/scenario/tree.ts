// Measures a program that starts others. `time` would give the memory of only the largest.
import { readFileSync } from "node:fs";
import { execa } from "execa";

const SAMPLE_MILLISECONDS = 50;
const PAGE = 4096;

/** `bytes` is the most that it and its children had resident at once. Pages that they share count for each. */
export async function timeTree(
  [program, ...args]: readonly string[],
  env: Record<string, string | undefined>,
): Promise<{ milliseconds: number; bytes: number; output: string }> {
  const running = execa(program, args, { env, reject: false });
  let bytes = 0;
  const timer = setInterval(() => {
    bytes = Math.max(bytes, residentIn(String(running.pid)));
  }, SAMPLE_MILLISECONDS);
  const { durationMs, stdout, stderr } = await running;
  clearInterval(timer);
  if (stdout === "") throw new Error(stderr);
  return { milliseconds: durationMs, bytes, output: stdout };
}

function residentIn(pid: string): number {
  try {
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
    const own = PAGE * Number(readFileSync(`/proc/${pid}/statm`, "utf8").split(" ")[1]);
    return (children as string[]).reduce((sum, child) => sum + residentIn(child), own);
  } catch {
    // It has just ended.
    return 0;
  }
}
