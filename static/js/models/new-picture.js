// Runs the overview's network on a picture that is chosen, dropped or pasted.
import { painted } from "../page/address.js";
import { notify } from "../page/connection.js";
import { onDrop, putFile } from "./dropping.js";

const SLOW_MS = 250;

export function mount(form) {
  const input = form.elements.file;
  let slow;
  onDrop(form, ([file]) => putFile(input, file));
  document.addEventListener("paste", ({ clipboardData: { files } }) => form.isConnected && files.length && putFile(input, files[0]));
  form.addEventListener("htmx:before:request", () => {
    // The request holds the file by now. Emptying the field lets the same file be chosen again.
    form.reset();
    slow = setTimeout(notify, SLOW_MS, "Running the network…");
  });
  form.addEventListener("htmx:finally:request", async ({ detail: { ctx } }) => {
    clearTimeout(slow);
    if (ctx.response?.headers.has("HX-Redirect")) return;
    if (ctx.response?.status < 400) {
      notify("");
      await painted();
      return history.pushState({ htmx: true }, "", ctx.response.headers.get("Content-Location"));
    }
    const refusal = new DOMParser().parseFromString(ctx.text ?? "", "text/html").querySelector("[role=alert]");
    notify(refusal?.textContent ?? "The picture did not reach the server. Try again.", 8000);
  });
}
