import { transform } from "esbuild";

export async function load(url, context, next) {
  if (!url.endsWith(".ts")) return next(url, context);
  const { source } = await next(url, { ...context, format: "module" });
  return { format: "module", source: (await transform(source, { loader: "ts" })).code };
}
