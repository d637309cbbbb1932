// Sends files from a form that includes models/progress.html, and goes on to the page that the server names.
import { persistentFetch } from "../page/connection.js";
import { onDrop } from "./dropping.js";

// Calls back with files that are chosen in the form or dropped on the page.
export function onFiles(form, take) {
  onDrop(form, take);
  function takeChosen() {
    const files = [...form.querySelectorAll("[type=file]")].flatMap((input) => [...input.files]);
    if (!files.length) return;
    take(files);
    form.reset();
  }
  form.addEventListener("change", takeChosen);
  // Files may have been chosen before this script came.
  queueMicrotask(takeChosen);
}

// `onStop` hears of a refusal or a cancellation.
export function sender(form, onStop = () => {}) {
  const [panel, words, bar, refusal] = [".progress", "[role=status]", "progress", ".refusal"].map((each) => form.querySelector(each));
  let attempt = null;

  function report(text, share) {
    panel.hidden = !text;
    if (words.textContent !== text) words.textContent = text;
    if (share === undefined) bar.removeAttribute("value");
    else bar.value = share;
  }

  function start() {
    attempt?.abort();
    refusal.textContent = "";
    return (attempt = new AbortController()).signal;
  }

  function stop(message = "") {
    start();
    report("");
    refusal.textContent = message && `${message[0].toUpperCase()}${message.slice(1)}.`;
    onStop();
  }

  // The page is fetched first, so that the wait for its run shows here and a busy server is tried again.
  async function go(address) {
    const signal = start();
    report("Running the model…");
    await persistentFetch(address, { signal, onWait: (text) => text && report(text) }).catch(() => {});
    if (!signal.aborted) location.assign(address);
  }

  async function send(files) {
    const signal = start();
    const body = new FormData();
    for (const file of files) body.append("file", file);
    const sending = `Sending ${files.map((file) => file.name).join(", ")}…`;
    report(sending, 0);
    try {
      // A file that was changed since it was chosen can never be sent, however often that is tried.
      await Promise.all(files.map((file) => file.slice(0, 1).arrayBuffer().catch(() => Promise.reject(new Error(`the file "${file.name}" can no longer be read; add it again`)))));
      const response = await persistentFetch(form.action, {
        method: "POST",
        headers: { Accept: "application/json" },
        body,
        signal,
        onUpload: (share) => (share < 1 ? report(sending, share) : report("Reading the files…")),
        onWait: (text) => text && report(text),
      });
      const { address, detail } = await response.json().catch(() => ({}));
      if (!address) throw new Error(detail ?? `the server answered ${response.status}`);
      if (!signal.aborted) await go(address);
    } catch ({ message }) {
      if (!signal.aborted) stop(message);
    }
  }

  form.querySelector("[data-cancel]").addEventListener("click", () => {
    stop();
    form.elements.file.focus();
  });
  addEventListener("pageshow", ({ persisted }) => persisted && stop());
  return { send, go, stop };
}
