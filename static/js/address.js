// Keeps the address bar, and the links that carry the cursor, equal to the cursor.
import { player } from "./player.js";

const MODES = ["present", "embed"];
// Safari allows 100 history changes in 30 seconds.
const MOST_CHANGES = 80;
const WINDOW_MS = 30_000;
const SETTLE_MS = 350;

let changes = [];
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
  const beat = player.beat === player.lastBeat ? undefined : player.beat;
  return addressWith(player.walk.address, { cell: player.cell, beat, ...options });
}

export function writeAddress() {
  clearTimeout(timer);
  timer = null;
  if (!player.walk || player.travelling) return;
  changes.push(performance.now());
  history.replaceState(history.state, "", cursorAddress());
}

// Changing the address is slow enough to hold a frame up.
export function writeAddressOncePainted() {
  timer ??= setTimeout(writeAddress, SETTLE_MS);
  requestAnimationFrame(() => setTimeout(() => timer && writeAddress()));
}

// For the moment before another page replaces this one.
export function flushAddress() {
  if (timer && player.walk) history.replaceState(history.state, "", cursorAddress());
  forgetAddress();
}

export function forgetAddress() {
  clearTimeout(timer);
  timer = null;
}

player.addEventListener("move", ({ detail }) => {
  changes = changes.filter((time) => time > performance.now() - WINDOW_MS);
  const hurried = detail.pointing || (player.playing && player.speed > 2);
  if (!hurried && changes.length < MOST_CHANGES) writeAddressOncePainted();
  else timer ??= setTimeout(writeAddress, SETTLE_MS);
});
player.addEventListener("playing", () => timer && writeAddress());

// A link marked data-follow takes the scene and the cursor along. It is filled in as it is about to be used.
export function follow(link) {
  const { scene } = document.querySelector("[data-scene]")?.dataset ?? {};
  const here = new URL(player.walk.address, location.href).searchParams;
  const cursor = { scene: scene ?? here.get("scene"), layer: player.walk.layer, cell: player.cell, channel: here.get("channel") ?? undefined };
  link.href = addressWith(link.href, cursor);
}

for (const type of ["pointerover", "focusin", "click"]) {
  document.addEventListener(type, ({ target }) => {
    const link = player.walk && target.closest?.("a[data-follow], a[data-step]");
    if (!link) return;
    if (!link.dataset.step) return follow(link);
    const position = player.position + Number(link.dataset.step);
    const { first, last, before, after, address } = player.walk;
    const beyond = position < first ? before : position > last ? after : undefined;
    link.href = beyond === undefined ? addressWith(address, { cell: player.cellAt(position) }) : (beyond ?? cursorAddress());
  }, true);
}
