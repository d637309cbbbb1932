// The player's host in an exported file: each page waits, compressed, in a script element.
import "./pointer.js";
import { centreInStrip } from "./controls.js";
import { player } from "./player.js";
import { setMode, tools } from "./present.js";

const SETTLE_MS = 350;
// In a notebook's frame there is no address to keep.
const hasAddress = window === top;
const changing = document.getElementById("changing");

let current;
let latest = 0;
let arriving;
let addressTimer;

const packedPage = (key) => [...document.querySelectorAll("script[data-page]")].find((page) => page.dataset.page === key);
const optionsOf = (address) => Object.fromEntries(new URLSearchParams(address.slice(1)));

function unpack({ textContent }) {
  const bytes = Uint8Array.from(atob(textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

async function open(address, beat) {
  const options = optionsOf(address);
  const turn = ++latest;
  const before = player.position;
  const markup = await unpack(packedPage(options.page));
  if (turn !== latest) return;
  // The reader may move on the page that came drawn, before its frames are unpacked.
  const moved = turn === 1 && address === document.body.dataset.start && player.position !== before;
  const focused = document.activeElement.id;
  current = options.page;
  arriving = moved ? { cell: String(player.cell) } : { cell: options.cell, beat: beat ?? options.beat };
  changing.innerHTML = markup;
  player.mount();
  document.getElementById(focused)?.focus({ preventScroll: true });
  writeAddress();
}

player.host = { open };

// The strip is written once for all layers, so the current stop is marked here.
function markStop() {
  for (const stop of document.querySelectorAll("[data-stop]")) {
    const here = Number(stop.dataset.stop) === player.walk.layer;
    stop.classList.toggle("current", here);
    stop.querySelector(".label").ariaCurrent = here ? "step" : null;
  }
  centreInStrip(document.querySelector(".stop.current"));
}

function positionOf(cell) {
  if (cell === "end") return player.walk.last;
  const position = cell?.split(",").reduce((sum, index, axis) => sum * player.walk.shape[axis] + Number(index), 0);
  return Number.isInteger(position) ? position : player.position;
}

player.addEventListener("mount", () => {
  markStop();
  if (!arriving) return;
  const { cell, beat = cell ? player.lastBeat : player.beat } = arriving;
  player.go(positionOf(cell), Math.min(player.lastBeat, Math.abs(parseInt(beat)) || 0), { pointing: true });
});

function writeAddress() {
  clearTimeout(addressTimer);
  if (!hasAddress) return;
  const { cell, beat } = player.walk ? player.cursor : {};
  history.replaceState(null, "", `#page=${current}${cell ? `&cell=${cell}` : ""}${cell && beat < player.lastBeat ? `&beat=${beat}` : ""}`);
}

player.addEventListener("move", () => {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(writeAddress, SETTLE_MS);
});

document.body.append(tools);
document.getElementById("present").onclick = () => setMode(true);

// On the window, so that the controls which are also links have had their say.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#page=']");
  if (!link || event.defaultPrevented) return;
  event.preventDefault();
  player.open(link.getAttribute("href"));
});

const asked = () => (packedPage(optionsOf(location.hash).page) ? location.hash : document.body.dataset.start);
addEventListener("hashchange", () => player.open(asked()));

// The page that is already drawn takes the first keys, which then wait for its frames.
player.mount();
player.open(asked());
