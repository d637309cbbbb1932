// The transport, the sentence and the keys: they move the cursor, and show where it is.
import { player } from "./player.js";

const all = (selector) => document.querySelectorAll(selector);
const byId = (id) => document.getElementById(id);
const presenting = () => document.body.classList.contains("present");
const moveLayer = (direction) => player.open(byId(`stop${player.walk.layer + direction}`)?.getAttribute("href"));
const togglePlay = () => (player.playing ? player.pause() : player.play());
const arrow = (direction) => (event) => (presenting() || event.shiftKey ? player.stepBeat(direction) : player.step(direction));

const MOVES = {
  ArrowRight: arrow(1),
  ArrowLeft: arrow(-1),
  PageDown: () => player.stepBeat(1),
  PageUp: () => player.stepBeat(-1),
  Home: () => player.go(player.walk.first),
  End: () => player.go(player.walk.last),
  "]": () => moveLayer(1),
  "[": () => moveLayer(-1),
  Escape: () => player.pin(false),
};

// True when a key belongs to a field, a dialog or the browser rather than to the stage.
export function keyIsTaken(event) {
  const typing = event.target.closest("input:not([type=range]), textarea, select, [contenteditable], dialog");
  const shortcut = event.metaKey || (event.ctrlKey !== event.altKey && !/^[[\]]$/.test(event.key));
  return event.defaultPrevented || shortcut || Boolean(typing);
}

document.addEventListener("keydown", (event) => {
  if (!player.walk || keyIsTaken(event)) return;
  if (event.key === " " && !event.target.closest("button:not([data-to-beat]), summary")) {
    event.preventDefault();
    if (!event.repeat) togglePlay();
  } else if (MOVES[event.key]) {
    if (event.key !== "Escape") event.preventDefault();
    player.pause();
    MOVES[event.key](event);
  }
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-step], [data-play], [data-to-beat]");
  if (!control || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if ("play" in control.dataset) return togglePlay();
  player.pause();
  if (control.dataset.step) player.step(Number(control.dataset.step));
  else player.go(player.position, Number(control.dataset.toBeat));
});

document.addEventListener("input", ({ target }) => {
  if (target.id === "scrubber") {
    player.pause();
    player.go(target.valueAsNumber, player.lastBeat, { pointing: true });
  } else if (target.id === "map" && target.value && target.validity.valid) {
    player.go((target.valueAsNumber - 1) * player.perMap + (player.position % player.perMap));
  } else if (target.id === "speed") {
    player.speed = Number(target.value);
  }
});

player.addEventListener("playing", showPlaying);

function showPlaying() {
  if (byId("play")) byId("play").textContent = player.playing ? "Pause" : "Play";
  // A screen reader cannot keep up with play.
  document.querySelector(".sentence")?.setAttribute("aria-live", player.playing ? "off" : "polite");
}

player.addEventListener("mount", ({ detail }) => {
  if (detail.kept) return;
  showPlaying();
  if (byId("speed")) byId("speed").value = player.speed;
  const stop = document.querySelector(".stop.current");
  const strip = stop?.closest(".strip");
  if (strip) strip.scrollLeft = stop.offsetLeft - (strip.clientWidth - stop.offsetWidth) / 2;
});

function write(selector, text) {
  for (const element of all(selector)) if (element.textContent !== text) element.textContent = text;
}

// Setting an attribute restyles its element even when the value is the same.
function flag(element, name, on) {
  if (element.getAttribute(name) !== String(on)) element.setAttribute(name, on);
}

player.addEventListener("show", () => {
  const { frame, walk, position, cell } = player;
  write("[data-sentence]", frame?.says[player.shownBeat] ?? "");
  write("[data-place]", frame?.place ?? "…");
  for (const element of all(".stage, .transport")) element.classList.toggle("pinned", player.pinned);
  for (const dot of all("[data-to-beat]")) flag(dot, "aria-pressed", dot.dataset.toBeat <= player.beat);
  for (const link of all(".stop.current [data-map]")) link.classList.toggle("chosen", Number(link.dataset.map) === cell[0]);
  if (!byId("scrubber")) return;
  byId("scrubber").value = position;
  byId("scrubber").setAttribute("aria-valuetext", frame?.place ?? "");
  const map = byId("map");
  if (map && map !== document.activeElement && map.valueAsNumber !== cell[0] + 1) map.value = cell[0] + 1;
  flag(byId("previous"), "aria-disabled", position === walk.first && !walk.before);
  flag(byId("next"), "aria-disabled", position === walk.last && !walk.after);
});
