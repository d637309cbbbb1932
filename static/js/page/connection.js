// The one request path. Every request is safe to repeat, so it waits out a server that is away or busy, and says so.
//
//   const response = await persistentFetch(url, { method, body, headers, signal });   rejects only when aborted
//     onUpload(share)  follows the body on its way, from 0 to 1
//     onWait(text)     shows the waiting somewhere other than the notice; "" ends it
//     stream: true     resolves at the headers, for a caller that reads the body as it comes
//     purpose          "page" (all of htmx's), "frames", "image" or "ahead" (the next layer, tried once, in silence)
//
//   intercept(async (url, options, next) => next(url, options));
//     can hold, change or repeat any request. The latest added runs first. For "frames" and "ahead", null drops it.
const AWAY = "The server is not answering. This carries on when it is back.";
const BUSY = "The server is busy. Waiting for a turn…";
const SLOW = "Waiting for the server…";
const SLOW_MS = 2000;
const PATIENCE_MS = 30_000;

const waits = new Map();
let message = "";
let messageTimer;

const showNotice = () => (document.getElementById("notice").textContent = [...waits.values()].at(-1) ?? message);

// A line at the top of the screen; it stays until replaced unless given a time.
export function notify(text, milliseconds) {
  clearTimeout(messageTimer);
  message = text;
  showNotice();
  if (milliseconds) messageTimer = setTimeout(notify, milliseconds, "");
}

// Only XMLHttpRequest reports an upload.
function upload(url, { method, body, headers = {}, signal, onUpload }) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "blob", onerror: reject, onabort: reject });
    request.upload.onprogress = ({ loaded, total }) => onUpload(loaded / total);
    request.onload = () => {
      const received = [...request.getAllResponseHeaders().matchAll(/^(.+?): (.*)$/gm)].map((line) => line.slice(1));
      resolve(new Response(request.response.size ? request.response : null, { status: request.status, headers: received }));
    };
    signal.onabort = () => request.abort();
    request.open(method, url);
    for (const header of Object.entries(headers)) request.setRequestHeader(...header);
    request.send(body);
  });
}

// Resolves to nothing if the connection fails. A body may take any time to send, so only a read is given up on.
async function attempt(url, options, patience) {
  const controller = new AbortController();
  const abort = () => controller.abort();
  options.signal?.addEventListener("abort", abort);
  const timer = options.body ? null : setTimeout(abort, patience);
  try {
    const response = await (options.onUpload ? upload : fetch)(url, { ...options, signal: controller.signal });
    // Read here, so that a reply which breaks off is tried again too.
    if (!options.stream) await response.clone().arrayBuffer();
    return response;
  } catch {
    return null;
  } finally {
    clearTimeout(timer);
  }
}

let send = async (url, options) => {
  const { signal, onUpload, onWait = showWait } = options;
  if (options.purpose === "ahead") return attempt(url, options, SLOW_MS * 2);
  function showWait(text) {
    if (text) waits.set(showWait, text);
    else if (!waits.delete(showWait)) return;
    showNotice();
  }
  const slow = onUpload ? null : setTimeout(onWait, SLOW_MS, SLOW);
  try {
    for (let tries = 1; ; tries++) {
      signal?.throwIfAborted();
      const response = await attempt(url, options, PATIENCE_MS * tries);
      signal?.throwIfAborted();
      if (response && ![502, 503, 504].includes(response.status)) return response;
      clearTimeout(slow);
      onWait(response?.status === 503 ? BUSY : AWAY);
      // A class that was refused together must not come back together.
      const seconds = (Number(response?.headers.get("Retry-After")) || 1) * (1 + Math.random());
      await new Promise((resume) => {
        setTimeout(resume, seconds * 1000);
        signal?.addEventListener("abort", resume);
      });
    }
  } finally {
    clearTimeout(slow);
    onWait("");
  }
};

export const persistentFetch = (url, options = {}) => send(url, options);

let htmxArrived;

async function loadHtmx() {
  const src = new URL("../../vendor/htmx.min.js", import.meta.url);
  await persistentFetch(src);
  await new Promise((onload) => document.head.append(Object.assign(document.createElement("script"), { src, onload })));
}

// Has htmx fetch a page and swap it in. The front door comes without htmx, since few visitors need it there.
export async function swapIn(address, options) {
  if (!window.htmx) await (htmxArrived ??= loadHtmx());
  return htmx.ajax("GET", address, options);
}

export function intercept(interceptor) {
  const next = send;
  send = (url, options) => interceptor(url, options, next);
}
