// The transport, the sentence and the keys: they move the cursor, and show where it is.
import { notify } from "../page/connection.js";
import { bindKeys } from "../page/keys.js";
import { player } from "./player.js";
import { calm } from "./stage.js";

const all = (selector) => document.querySelectorAll(selector);
const byId = (id) => document.getElementById(id);
const openStop = (stop) => player.open(byId(`stop${stop}`)?.getAttribute("href"));
const moveLayer = (direction) => openStop(player.walk.stop + direction);
const togglePlay = () => (player.playing ? player.pause() : player.play());

// A binding that moves the cursor: it stops play, and waits its turn behind a layer that is on its way.
export function moving(keys, does, move, options) {
  function act() {
    player.pause();
    player.inTurn(move);
  }
  return { keys, does, when: () => player.walk, act, ...options };
}

bindKeys(
  moving(["PageDown", "Shift+ArrowRight"], "One step on", () => player.stepBeat(1)),
  moving(["PageUp", "Shift+ArrowLeft"], "One step back", () => player.stepBeat(-1)),
  moving(["ArrowRight"], "The next position", () => player.step(1)),
  moving(["ArrowLeft"], "The position before", () => player.step(-1)),
  moving(["Home"], "This layer’s first position", () => player.go(player.walk.first)),
  moving(["End"], "This layer’s last position", () => player.go(player.walk.last)),
  moving(["]"], "The next layer", () => moveLayer(1)),
  moving(["["], "The layer before", () => moveLayer(-1)),
  {
    keys: ["Space"],
    does: "Play or pause",
    when: () => player.walk && !document.activeElement.matches("button:not(#play, [data-to-beat]), summary"),
    repeats: false,
    act: togglePlay,
  },
  { keys: ["u"], does: "Apply this update", when: () => byId("apply"), repeats: false, act: () => byId("apply").click() },
  { keys: ["p"], does: "Projector mode", when: () => byId("present"), repeats: false, act: () => byId("present").click() },
);

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-step], #play, [data-to-beat]");
  if (!control || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (control.id === "play") return togglePlay();
  player.pause();
  if (control.dataset.step) player.step(Number(control.dataset.step));
  else player.go(player.position, Number(control.dataset.toBeat));
});

document.addEventListener("input", ({ target }) => {
  if (target.id === "scrubber") {
    player.pause();
    player.go(target.valueAsNumber, player.lastBeat, { pointing: true });
  } else if (target.matches("#map, #channel") && !target.validity.valid) {
    notify(`There is no such ${target.labels[0].textContent.trim().toLowerCase()}. Choose from ${target.min} to ${target.max}.`, 4000);
  } else if (target.id === "map" && target.value) {
    notify("");
    const each = player.walk.shape.slice(1).reduce((size, side) => size * side);
    player.go(target.valueAsNumber * each + (player.position % each));
  } else if (target.id === "speed") {
    player.speed = Number(target.value);
  }
});

// The Map field goes back to saying what is on the stage.
document.addEventListener("focusout", ({ target }) => target.id === "map" && player.walk && (target.value = player.cell[0]));

player.addEventListener("playing", showPlaying);

function showPlaying() {
  if (byId("play")) byId("play").textContent = player.playing ? "Pause" : "Play";
  byId("door")?.classList.toggle("touring", player.playing);
  // A screen reader cannot keep up with play.
  document.querySelector(".sentence")?.setAttribute("aria-live", player.playing ? "off" : "polite");
}

// The front door arrives touring, and stops at the first touch or when a pointer takes its window over.
if (byId("door")) {
  if (byId("door").matches(".touring") && !calm.matches) player.addEventListener("mount", () => player.play(), { once: true });
  const stop = ({ target }) => target.closest?.("#play") || player.pause();
  document.addEventListener("pointerdown", stop);
  document.addEventListener("focusin", stop);
  addEventListener("pointermove", (event) => document.querySelector(".stage.aiming") && stop(event));
}

player.addEventListener("mount", ({ detail }) => {
  if (detail.kept) return;
  showPlaying();
  if (byId("speed")) byId("speed").value = player.speed;
  centreInStrip(document.querySelector(".stop.current"));
});

export function centreInStrip(stop) {
  const strip = stop?.closest(".strip, .trail");
  if (strip) strip.scrollLeft = stop.offsetLeft - (strip.clientWidth - stop.offsetWidth) / 2;
}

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
  for (const dot of all("[data-to-beat]")) flag(dot, "aria-pressed", dot.dataset.toBeat <= player.beat);
  for (const link of all(".stop.current [data-map]")) link.classList.toggle("chosen", Number(link.dataset.map) === cell[0]);
  if (!byId("scrubber")) return;
  byId("scrubber").value = position;
  byId("scrubber").setAttribute("aria-valuetext", frame?.place ?? "");
  const map = byId("map");
  if (map && map !== document.activeElement && map.valueAsNumber !== cell[0]) map.value = cell[0];
  flag(byId("previous"), "aria-disabled", position === walk.first && !walk.before);
  flag(byId("next"), "aria-disabled", position === walk.last && !walk.after);
});

document.addEventListener("click", ({ target }) => {
  const volume = target.closest?.("[data-stage] [data-opens]");
  if (volume) openStop(volume.dataset.opens);
  const part = target.closest?.("[data-stage] [data-way]");
  if (part) byId(`way${part.dataset.way}`)?.click();
});
