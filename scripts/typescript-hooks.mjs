import { transformSync } from "rolldown/utils";

export async function load(url, context, next) {
  if (!url.endsWith(".ts")) return next(url, context);
  const { source } = await next(url, { ...context, format: "module" });
  return { format: "module", source: transformSync(url, String(source), { tsconfig: false }).code };
}
