// Keeps the address bar, and the links that carry the cursor, equal to the cursor.
import { player } from "../stage/player.js";

const MODES = ["present", "embed"];
// Safari allows 100 history changes in 30 seconds.
const SETTLE_MS = 350;

let writtenAt = -Infinity;
let timer;

// An address in the modes that are on now, with query options set, or removed where undefined.
export function addressWith(address, options = {}) {
  const url = new URL(address, location.href);
  const modes = Object.fromEntries(MODES.map((mode) => [mode, document.body.classList.contains(mode) ? 1 : undefined]));
  for (const [name, value] of Object.entries({ ...modes, ...options })) {
    if (value === undefined) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  return url.pathname + url.search.replaceAll("%2C", ",");
}

export function cursorAddress(options) {
  const { cell, beat } = player.cursor;
  // A cell in the address would keep a tour from starting again.
  return addressWith(player.walk.address, { cell: player.touring ? undefined : cell, beat: beat === player.lastBeat ? undefined : beat, ...options });
}

export function writeAddress() {
  forgetAddress();
  if (!player.walk || player.travelling) return;
  writtenAt = performance.now();
  history.replaceState(history.state, "", cursorAddress());
}

// Changing the address is slow enough to hold a frame up, so it waits for this.
export const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

// For the moment before another page replaces this one.
export function flushAddress() {
  if (timer && player.walk) history.replaceState(history.state, "", cursorAddress());
  forgetAddress();
}

export function forgetAddress() {
  clearTimeout(timer);
  timer = null;
}

// One move is written at once, and a run of them when it pauses. Play never pauses, so it is written on the way.
player.addEventListener("move", ({ detail }) => {
  if (player.touring || (timer && player.playing)) return;
  const alone = !timer && !detail.pointing && performance.now() > writtenAt + SETTLE_MS;
  clearTimeout(timer);
  timer = setTimeout(writeAddress, SETTLE_MS);
  if (alone) painted().then(() => timer && writeAddress());
});
// Not at once: Back stops play too, and must first call off a write that would land on the page it returns to.
player.addEventListener("playing", () => setTimeout(() => timer && writeAddress()));

// Share and Export offer the page and the picture on show, where those are not the plain walkthrough.
function whatIsOnShow() {
  const plain = ["/", "/workbench"].includes(location.pathname.slice(document.body.dataset.root.length));
  const here = player.walk ? cursorAddress({ present: undefined }) : location.pathname + location.search;
  return { page: plain ? undefined : here, picture: player.walk?.picture ?? undefined, for_class: new URL(here, location.href).searchParams.get("for_class") ?? undefined };
}

// A link marked data-follow takes the scene and the cursor along. It is filled in as it is about to be used.
export function follow(link) {
  const { walk } = player;
  const here = new URL(walk?.address ?? location.href, location.href).searchParams;
  const scene = document.querySelector("[data-scene]")?.dataset.scene ?? here.get("scene");
  const cursor = { ...(scene && { scene }), layer: walk?.layer, cell: walk ? player.cursor.cell : undefined, channel: here.get("channel") ?? undefined };
  // Only the stage itself, and what shares it, can show a gradient.
  if (walk?.gradient && link.matches('[data-dialog], [data-follow="gradient"]')) cursor.gradient = walk.gradient;
  else if (walk?.gradient) cursor.cell = undefined;
  link.href = addressWith(link.href, link.matches("[data-dialog]") ? { ...cursor, ...whatIsOnShow() } : cursor);
}

for (const type of ["pointerover", "focusin", "click"]) {
  document.addEventListener(type, ({ target }) => {
    const link = target.closest?.("a[data-follow], a[data-step]");
    if (!link) return;
    if (!link.dataset.step) return follow(link);
    const position = player.position + Number(link.dataset.step);
    const { first, last, before, after, address } = player.walk;
    const beyond = position < first ? before : position > last ? after : undefined;
    link.href = beyond === undefined ? addressWith(address, { cell: player.cellAt(position) }) : (beyond ?? cursorAddress());
  }, true);
}
