import "./style/base.css";
import "./style/bench.css";
import "./style/editor.css";
import "./style/course.css";
import { render } from "preact";
import { App } from "./app";
import { askOnce, loadEngine } from "./engine/engine";
import { applyTheme } from "./header";

async function start(): Promise<void> {
  applyTheme();
  render(<p class="splash">Loading the simulator…</p>, document.body);
  try {
    await loadEngine();
    const catalogue = await askOnce("catalogue", {});
    document.head.append(Object.assign(document.createElement("style"), { textContent: catalogue.style }));
    render(<App catalogue={catalogue} />, document.body);
  } catch (error) {
    const remedy =
      location.protocol === "file:"
        ? "Browsers run it only from a web server; start one with tools/playground."
        : "Load the page again. It needs Chrome 111, Firefox 121, Safari 16.4 or later.";
    render(
      <p class="splash" role="alert">
        The simulator did not load ({(error as Error).message}). {remedy}
      </p>,
      document.body,
    );
  }
}

start();
