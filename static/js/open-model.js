// Sends a model's files, with progress for the upload and then for the first run. Only XMLHttpRequest reports an upload.
import { persistentFetch } from "./connection.js";
import { onDrop } from "./dropping.js";

const isModel = (file) => /\.onnx$/i.test(file.name);
const megabytes = (bytes) => `${Math.ceil(bytes / 1e6)} MB`;

export function mount(form) {
  const [panel, words, bar, refusal] = [".progress", "[role=status]", "progress", ".refusal"].map((each) => form.querySelector(each));
  // The files of a try that failed, so that a missing weights file can be added on its own.
  let waiting = [];
  let attempt = null;

  function report(text, share) {
    panel.hidden = !text;
    if (words.textContent !== text) words.textContent = text;
    if (share === undefined) bar.removeAttribute("value");
    else bar.value = share;
  }

  function upload(files, signal) {
    const body = new FormData();
    for (const file of files) body.append("file", file);
    const sending = `Sending ${files.map((file) => file.name).join(", ")}…`;
    report(sending, 0);
    return new Promise((resolve, reject) => {
      const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
      request.upload.onprogress = ({ loaded, total }) => report(sending, loaded / total);
      request.upload.onload = () => report("Reading the model…");
      request.onload = () => (request.response?.address ? resolve(request.response) : reject(new Error(request.response?.detail ?? `the server answered ${request.status}`)));
      request.onerror = request.onabort = () => reject(new Error("the upload broke off; check the connection and try again"));
      signal.onabort = () => request.abort();
      request.open("POST", form.action);
      request.setRequestHeader("Accept", "application/json");
      request.send(body);
    });
  }

  async function open(added) {
    attempt?.abort();
    const { signal } = (attempt = new AbortController());
    const startsOver = added.some(isModel) && waiting.some(isModel);
    const files = [...(startsOver ? [] : waiting).filter((old) => added.every((file) => file.name !== old.name)), ...added];
    const [bytes, most] = [files.reduce((sum, file) => sum + file.size, 0), Number(form.dataset.mostBytes)];
    refusal.textContent = "";
    waiting = [];
    try {
      if (bytes > most) throw new Error(`these files take ${megabytes(bytes)}, and this server’s limit is ${megabytes(most)} (CONVLENS_MAX_MODEL_BYTES)`);
      waiting = files;
      const { address, next } = await upload(files, signal);
      waiting = [];
      report(next);
      await persistentFetch(address, { signal });
      location.assign(address);
    } catch ({ message }) {
      if (signal.aborted) return;
      report("");
      refusal.textContent = `${message[0].toUpperCase()}${message.slice(1)}.`;
    }
  }

  onDrop(form, open);
  form.addEventListener("change", ({ target }) => {
    if (target.files.length) open([...target.files]);
    form.reset();
  });
  form.querySelector("[data-cancel]").addEventListener("click", () => {
    attempt.abort();
    waiting = [];
    report("");
    form.elements.file.focus();
  });
  addEventListener("pageshow", ({ persisted }) => persisted && report(""));
}
