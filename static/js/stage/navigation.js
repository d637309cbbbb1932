// The player's host on a served page: htmx swaps layers in, and the next one is fetched ahead.
import { addressWith, cursorAddress, flushAddress, forgetAddress } from "../page/address.js";
import { intercept, notify, persistentFetch, swapIn } from "../page/connection.js";
import { player } from "./player.js";
import { measure, spaceHeader } from "./space.js";

const NEAR_THE_END = 10;

let ahead = null;

function swapPage(address, history, more) {
  const swap = { target: "#page", select: "#page", swap: "outerMorph", [history]: "true", ...more };
  return swapIn(address, swap).finally(() => player.travelling && !requests && player.stay());
}

let requests = 0;

player.host = {
  open: (address, beat) => swapPage(addressWith(address, beat === undefined ? {} : { beat }), "push"),
  refit: () => Boolean(refit()),
  async frames(url) {
    const response = await persistentFetch(url, { purpose: "frames", headers: { Accept: "application/json" } });
    if (!response || response.ok) return response?.json();
    player.pause();
    notify((await response.json()).detail, 8000);
  },
};

document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  const { request } = ctx;
  Object.assign(request.headers, spaceHeader());
  ctx.fetch = (url, options) => persistentFetch(url, { ...options, purpose: "page" });
  if (request.method !== "GET") return;
  if (!request.headers["HX-History-Restore-Request"]) flushAddress();
  request.action = addressWith(request.action);
});
document.addEventListener("htmx:before:request", () => requests++);
document.addEventListener("htmx:finally:request", () => (requests = Math.max(0, requests - 1)));
// A failure's reply holds no page, and would blank the one that is there.
document.addEventListener("htmx:after:request", (event) => {
  if (event.detail.ctx.response.status !== 500) return;
  event.preventDefault();
  player.pause();
  notify("The server failed at that, so the page stays as it was.", 8000);
});
addEventListener("popstate", forgetAddress);
// Or its next reply would replace the page that Back has brought.
addEventListener("popstate", () => document.querySelector(".slow-work")?.dispatchEvent(new Event("htmx:abort")), true);

// A double-click brings the same page twice. It gets one place in the history, or Back would seem dead.
let latestPath;
document.addEventListener("htmx:before:history:update", ({ detail: { history } }) => {
  if (history.path === latestPath) history.type = "replace";
  latestPath = history.path;
});
addEventListener("popstate", () => (latestPath = undefined));

function fetchNextLayer() {
  const { last, after } = player.walk;
  if (!after || last - player.position > NEAR_THE_END * (player.playing && player.speed > 10 ? 3 : 1)) return;
  const byBeats = player.playing ? player.speed < 10 : player.beat < player.lastBeat || document.body.matches(".present") || ahead?.byBeats;
  const address = addressWith(after, byBeats ? { beat: 0 } : {});
  if (ahead?.address === address) return;
  ahead = { address, byBeats, space: `${measure()}`, response: persistentFetch(address, { purpose: "ahead", headers: spaceHeader() }) };
}

intercept(async (url, options, next) => {
  if (options.purpose !== "page") return next(url, options);
  const early = options.method === "GET" && ahead?.address === url && ahead.space === `${measure()}` ? ahead.response : null;
  ahead = null;
  const response = await early;
  return response?.ok ? response : next(url, options);
});

// Draws the same landing again, as it is when the layout changes or another channel is chosen.
export const reopen = (options) => swapPage(cursorAddress(options), "replace");

// A new layout is dropped if another page has come since it was asked for.
let pagesOpened = 0;
document.addEventListener("htmx:after:request", (event) => {
  const { target, refitsPage } = event.detail.ctx;
  if (refitsPage === undefined) pagesOpened += target?.id === "page";
  else if (refitsPage !== pagesOpened) event.preventDefault();
});

// The reader may move while the new layout is on its way, and that move stands.
function refit() {
  const [{ address }, asked] = [player.walk, player.cursor.position];
  let moved;
  const note = () => (moved = { ...player.cursor, finished: player.cursor.beat === player.lastBeat });
  function arrive() {
    player.removeEventListener("move", note);
    if (!moved || player.walk.address !== address || player.position !== asked) return;
    player.go(moved.position, moved.finished ? player.lastBeat : Math.min(moved.beat, player.lastBeat));
  }
  player.addEventListener("move", note);
  player.addEventListener("mount", arrive, { once: true });
  return swapPage(cursorAddress(), "replace", { refitsPage: pagesOpened });
}

player.addEventListener("move", ({ detail }) => detail.pointing || fetchNextLayer());

document.addEventListener("change", ({ target }) => {
  if (target.id === "channel" && target.validity.valid) reopen({ channel: target.value ? target.valueAsNumber : undefined });
});
