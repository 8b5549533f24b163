// A request and its response, in short. Of the headers only the idempotency key shows, since others hold secrets.
import { show } from "../../base/show.ts";
import { clipped } from "../../base/text.ts";
import { brief } from "../../model/scenario/story.ts";
import type { HttpRequest, HttpResponse } from "./messages.ts";

const LONGEST_BODY = 60;
const SECRET = /([?&"]?\b[\w-]*(?:password|secret|token|api[_-]?key)"?\s*[=:]\s*"?)[^&"]*/gi;

export function describeExchange(
  method: string,
  args: readonly unknown[],
  reply: unknown,
): { subject: string; answer: string } {
  const request = args[0] as HttpRequest | undefined;
  if (method !== "fetch" || !URL.canParse(String(request?.url))) {
    return {
      subject: `${method}(${args.map(brief).join(", ")})`,
      answer: reply === undefined ? "" : ` → ${brief(reply)}`,
    };
  }
  const { method: verb = "GET", url, headers = {}, body } = request as HttpRequest;
  const { pathname, search } = new URL(url);
  const key = headers["idempotency-key"];
  const subject = [verb, short(pathname + search), short(body), key && `(key ${show(key)})`];
  const response = reply as HttpResponse | undefined;
  const answer = response ? ` → ${response.status} ${short(response.body)}`.trimEnd() : "";
  return { subject: subject.filter(Boolean).join(" "), answer };
}

function short(text = ""): string {
  return clipped(String(text).replace(SECRET, "$1***").replace(/\s+/g, " "), LONGEST_BODY);
}
