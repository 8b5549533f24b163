import { render } from "preact";
import { messageOf } from "../../base/errors.ts";
import { asFamily } from "../../model/configure.ts";
import { Session } from "../../tools/session/session.ts";
import { App } from "./app.tsx";

const root = document.getElementById("app") as HTMLElement;
try {
  const model = await rmcModel();
  const session = Session.start(asFamily(model.family, model.name), model.configuration);
  document.title = `${model.name} · rmc`;
  render(<App session={session} site={model} />, root);
} catch (error) {
  render(
    <p class="notice row" role="alert">
      The model could not start in this browser. {messageOf(error)}
    </p>,
    root,
  );
}
