// The Export dialog: keeps the preview true, and fetches each file with its progress.
import { persistentFetch } from "../page/connection.js";
import { element } from "../page/dialog.js";
import { player } from "../stage/player.js";

const BROKEN_OFF = "The server stopped answering before the file was whole. Try again.";

function addressOf(form, button, more = {}) {
  const options = new URLSearchParams({ ...Object.fromEntries(new FormData(form, button)), ...more });
  return `${button?.formAction ?? form.action}?${options}`;
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) yield JSON.parse(block.slice("data:".length));
  }
}

// The reply itself carries the progress, so any worker can serve it.
async function fetchFile(address, options, onProgress) {
  const response = await persistentFetch(address, { ...options, stream: true, headers: { Accept: "application/json" } });
  if (!response.ok) throw new Error("refused", { cause: (await response.json()).detail });
  const pieces = [];
  for await (const event of events(response)) {
    if (event.name) return new File(pieces, event.name, { type: event.type });
    pieces.push(Uint8Array.from(atob(event.content), (letter) => letter.charCodeAt(0)));
    onProgress(event.done);
  }
  throw new Error("broken off");
}

function save(file) {
  const link = element("a", { href: URL.createObjectURL(file), download: file.name });
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}

export function mount(dialog) {
  const form = dialog.querySelector("form");
  const [progress, message, cancel] = form.querySelector(".status").children;
  let running;

  function report(text, { busy = false, failed = false } = {}) {
    message.textContent = text;
    message.parentElement.classList.toggle("failed", failed);
    progress.hidden = cancel.hidden = !busy;
    progress.removeAttribute("value");
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    running?.abort();
    const { signal } = (running = new AbortController());
    const making = `Making the ${event.submitter.textContent}…`;
    const onWait = (text) => signal.aborted || report(text || making, { busy: true });
    onWait("");
    try {
      const file = await fetchFile(addressOf(form, event.submitter, { progress: 1 }), { signal, onWait }, (done) => (progress.value = done));
      save(file);
      report(`Saved ${file.name}`);
    } catch ({ cause }) {
      const refusal = typeof cause === "string" && `${cause[0].toUpperCase()}${cause.slice(1)}.`;
      if (!signal.aborted) report(refusal || BROKEN_OFF, { failed: true });
    }
  });

  function stop() {
    running?.abort();
    report("");
  }
  cancel.addEventListener("click", stop);
  dialog.closest("dialog")?.addEventListener("close", stop, { once: true });

  // The figure starts out as the stage is: in its colours, and at its beat.
  const paper = getComputedStyle(document.documentElement).colorScheme;
  const dark = paper === "dark" || (paper !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
  form.elements.theme.value = dark ? "dark" : "light";
  if (player.walk && player.cursor.beat < player.lastBeat) {
    form.append(element("input", { type: "hidden", name: "beat", value: player.cursor.beat }));
  }
  const preview = () => (form.querySelector("img").src = addressOf(form));
  form.addEventListener("change", preview);
  preview();
}
