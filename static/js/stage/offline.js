// The player's host in an exported file: each page waits, compressed, in a script element.
import "./pointer.js";
import { centreInStrip } from "./controls.js";
import { player } from "./player.js";
import { setMode, tools } from "./present.js";
import { holds, measure } from "./space.js";
import { numbersOf } from "./stage.js";

const SETTLE_MS = 350;
// In a notebook's frame there is no address to keep.
const hasAddress = window === top;
const changing = document.getElementById("changing");

let current;
let latest = 0;
let arriving;
let addressTimer;

// A page is packed in several layouts, from the most detail to the least. This is the first to fit, or the nearest.
function packedPage(key, space = measure()) {
  const layouts = [...document.querySelectorAll("script[data-page]")].filter((page) => page.dataset.page === key);
  const scale = ({ dataset }) => Math.min(...numbersOf(dataset.size).map((side, axis) => space[axis] / side));
  return layouts.find(({ dataset }) => holds(space, numbersOf(dataset.size))) ?? layouts.sort((one, other) => scale(other) - scale(one))[0];
}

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

function refit(space) {
  const differs = current && packedPage(current, space).dataset.size !== player.walk.size.join(" ");
  return differs && player.open(`#page=${current}&cell=${player.cursor.cell}`, player.cursor.beat);
}

player.host = { open, refit };

// The strip is written once for all layers, so the current stop is marked here.
function markStop() {
  for (const stop of document.querySelectorAll("[data-stop]")) {
    const here = Number(stop.dataset.stop) === player.walk.stop;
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
