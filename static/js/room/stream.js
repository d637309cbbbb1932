// A room's server-sent events, through the one request path.
// A browser opens only six connections to a host, so a hidden tab holds none, and visible ones share one.
import { persistentFetch } from "../page/connection.js";

// The server sends a pulse every 15 s. A phone that has slept may hold a dead connection and not be told.
const SILENCE_MS = 35_000;
const RETRY_MS = 1000;

// Calls hear(name, data) until the signal aborts. The last name is "end".
export function listen(url, hear, signal) {
  const tabs = new BroadcastChannel(url);
  let held, since, timer;

  function expect(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(connect, milliseconds);
  }

  function drop() {
    clearTimeout(timer);
    held?.abort();
    held = null;
  }

  function release() {
    if (held) tabs.postMessage({ released: true });
    drop();
  }

  function pass(name, data) {
    tabs.postMessage({ name, data });
    hear(name, data);
  }

  async function connect() {
    drop();
    if (document.hidden || signal.aborted) return;
    const own = (held = new AbortController());
    tabs.postMessage({ claimed: (since = Date.now() + Math.random()) });
    try {
      const response = await persistentFetch(url, { stream: true, signal: own.signal, headers: { Accept: "text/event-stream" } });
      if (response.status === 404) return pass("end");
      if (response.ok) await read(response.body.pipeThrough(new TextDecoderStream()).getReader());
    } catch {
      // It broke off, or was dropped on purpose.
    }
    // A hall that was cut off together must not come back together.
    if (held === own) expect(RETRY_MS * (0.25 + Math.random()));
  }

  async function read(reader) {
    for (let text = "", part; expect(SILENCE_MS), !(part = await reader.read()).done; ) {
      const events = (text + part.value).split("\n\n");
      text = events.pop();
      for (const [, name, data] of events.map((event) => event.match(/^event: (.*)\ndata: ([^]*)/)).filter(Boolean)) pass(name, JSON.parse(data));
    }
  }

  // The latest tab to connect holds the stream for the others.
  tabs.onmessage = ({ data: { claimed, released, name, data } }) => {
    if (document.hidden) return;
    if (name) hear(name, data);
    if (signal.aborted || (held && !(claimed > since))) return;
    drop();
    expect(released ? 0 : SILENCE_MS);
  };

  document.addEventListener("visibilitychange", () => (document.hidden ? release() : connect()), { signal });
  addEventListener("pagehide", release, { signal });
  addEventListener("pageshow", ({ persisted }) => persisted && connect(), { signal });
  addEventListener("online", connect, { signal });
  signal.addEventListener("abort", () => {
    release();
    tabs.close();
  });
  connect();
}
