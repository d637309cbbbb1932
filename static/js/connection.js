// Reads from the server, and waits it out when it is away or busy.
const AWAY = "The server is not answering. Your place is kept, and this carries on when it is back.";
const BUSY = "The server is busy or restarting. This carries on in a moment.";
const RETRY_MS = 1000;
const PATIENCE_MS = 30_000;

let noticeTimer;

// A line at the top of the screen; it stays until replaced unless given a time.
export function notify(text, milliseconds) {
  clearTimeout(noticeTimer);
  document.getElementById("notice").textContent = text;
  if (milliseconds) noticeTimer = setTimeout(notify, milliseconds, "");
}

// Like fetch, for a request that is safe to repeat.
export async function persistentFetch(url, options = {}) {
  for (let attempt = 0; ; attempt++) {
    const signal = AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), options.signal].filter(Boolean));
    try {
      const response = await fetch(url, { ...options, signal });
      if (![502, 503, 504].includes(response.status)) {
        // Read here, so that a reply which breaks off is tried again too.
        await response.clone().arrayBuffer();
        if (attempt) notify("");
        return response;
      }
      notify(response.status === 503 ? BUSY : AWAY);
    } catch (error) {
      if (options.signal?.aborted) throw error;
      notify(AWAY);
    }
    await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
}
