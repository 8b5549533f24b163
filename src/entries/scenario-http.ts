export type { HttpHandler, HttpRequest, HttpResponse } from "../tools/http/messages.ts";
export { http } from "../tools/http/service.ts";
