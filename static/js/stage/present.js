// Projector mode, served or offline: the stage and its sentence alone, with the keys that a lecture needs.
import { notify } from "../page/connection.js";
import { closeDialog, dialog, element } from "../page/dialog.js";
import { bindKeys, showKeys } from "../page/keys.js";
import { player } from "./player.js";

const TOOLS_MS = 2500;
const FORWARD = ["PageDown", "ArrowRight", "ArrowDown"];
const BACKWARD = ["PageUp", "ArrowLeft", "ArrowUp"];

const { body } = document;
export const presenting = () => body.classList.contains("present");
const blanked = () => body.classList.contains("blank");
export const tools = element("nav", { className: "projector-tools", ariaLabel: "Projector" });

let toolsTimer;
// A clicker's start button sends F5 and Esc by turns.
let leftByEscape = false;

// An action has keys, and a button if it names one. Any of its keys first closes an open dialog.
export function addActions(...actions) {
  const leaveButton = tools.lastChild;
  for (const { button, ...action } of actions) {
    bindKeys({ when: presenting, priority: 2, repeats: false, ...action });
    bindKeys({ keys: action.keys, within: "*", when: () => presenting() && dialog.open, priority: 3, act: closeDialog });
    if (button) tools.insertBefore(element("button", { onclick: action.act }, button), leaveButton);
  }
}

addActions(
  { keys: BACKWARD, does: "One step back", button: "Back", repeats: true, act: () => step(-1) },
  { keys: FORWARD, does: "One step on, into the next layer or page", button: "Next", repeats: true, act: () => step(1) },
  { keys: ["h"], does: "Hide the results until the next click", button: "Hide results", act: hideResults },
  { keys: [".", "b"], does: "Blank the screen", act: () => blank(true) },
  { keys: ["f"], does: "Full screen", button: "Full screen", act: () => fillScreen(!document.fullscreenElement) },
  { keys: ["?"], does: "This list", button: "Keys", act: showKeys },
  { keys: ["p", "Escape"], does: "Leave projector mode", button: "Leave", act: leave },
);
bindKeys(
  { keys: ["F5"], within: "*", when: () => presenting() || leftByEscape, priority: 5, act: () => (presenting() ? fillScreen(true) : setMode(true)) },
  { keys: ["*"], within: "*", when: () => leftByEscape, priority: 4, act: releaseF5 },
  // The key that brings the picture back does not move it.
  { keys: ["*"], within: "*", when: blanked, priority: 4, act: ({ key }) => key !== "Shift" && blank(false) },
);

// The body fires "mode" when this has changed.
export function setMode(on) {
  body.classList.toggle("present", on);
  leftByEscape = false;
  blank(false);
  conceal(false);
  fillScreen(on);
  body.dispatchEvent(new Event("mode"));
  if (on) showTools();
  else {
    document.querySelector("#menu summary, #present")?.focus();
    document.querySelector(".counts .current, .stop.current")?.scrollIntoView({ block: "nearest", inline: "center" });
  }
}

function leave({ key }) {
  setMode(false);
  leftByEscape = key === "Escape";
}

function releaseF5({ key }) {
  leftByEscape = key === "Shift";
  return false;
}

function fillScreen(full) {
  // A browser may refuse, as in a frame, or lack it as an iPhone does. The mode then fills the window.
  if (full) document.documentElement.requestFullscreen?.().catch(() => {});
  else if (document.fullscreenElement) document.exitFullscreen();
}

function blank(on) {
  if (on) player.pause();
  body.classList.toggle("blank", on);
}

function hideResults() {
  if (player.walk?.beats > 1) conceal(!player.concealed);
  else notify("This page has no result to hide.", TOOLS_MS);
}

function conceal(on) {
  if (on === player.concealed || !player.walk) return;
  player.pause();
  player.concealed = on;
  body.classList.toggle("concealed", on);
  player.show();
  notify(on ? "Results are hidden until the next click." : "", TOOLS_MS);
}

// A page leads a clicker on with a link marked rel="next" or "prev", which is taken when a landing’s beats run out.
function step(direction) {
  player.pause();
  player.inTurn(() => {
    // A page that steps itself, such as a room's question, cancels this event to say so.
    if (!body.dispatchEvent(new CustomEvent("clicker", { detail: direction, cancelable: true }))) return;
    const { walk, beat, concealed } = player;
    const link = document.querySelector(`main a[rel=${direction > 0 ? "next" : "prev"}]`);
    conceal(false);
    if (concealed && direction > 0 && beat > 0) return;
    if (link && (!walk || beat === (direction > 0 ? player.lastBeat : walk.firstBeat))) link.click();
    else if (walk) player.stepBeat(direction);
  });
}

function showTools() {
  body.classList.add("pointing");
  clearTimeout(toolsTimer);
  toolsTimer = setTimeout(() => body.classList.remove("pointing"), TOOLS_MS);
}

addEventListener("click", (event) => {
  if (!presenting()) return;
  showTools();
  if (blanked()) {
    event.preventDefault();
    blank(false);
  } else if (event.target.closest("[data-stage]")) conceal(false);
}, true);
addEventListener("pointermove", (event) => presenting() && event.pointerType === "mouse" && showTools());
document.addEventListener("fullscreenchange", () => presenting() && showTools());
