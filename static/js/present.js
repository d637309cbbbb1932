// Projector mode: the stage and its sentence alone, with the keys that a lecture needs.
import { addressWith, cursorAddress, follow, writeAddress } from "./address.js";
import { notify, persistentFetch } from "./connection.js";
import { keyIsTaken } from "./controls.js";
import { player } from "./player.js";

const TOOLS_MS = 2500;
const FORWARD = ["PageDown", "ArrowRight", "ArrowDown"];
const BACKWARD = ["PageUp", "ArrowLeft", "ArrowUp"];

const { body } = document;
const dialog = document.getElementById("dialog");
const presenting = () => body.classList.contains("present");
const blanked = () => body.classList.contains("blank");

// The keys, the list of keys and the buttons all come from this table.
const ACTIONS = [
  { keys: BACKWARD, shown: "PageUp ← ↑", does: "One beat back", button: "Back", act: () => step(-1) },
  { keys: FORWARD, shown: "PageDown → ↓", does: "One beat on, into the next layer or page", button: "Next", act: () => step(1) },
  { shown: "[ ]", does: "The layer or page before, or after" },
  { shown: "Space", does: "Play or pause" },
  { keys: ["h"], shown: "H", does: "Hide the results until the next click", button: "Hide results", act: () => conceal(!player.concealed) },
  { keys: [".", "b"], shown: ". B", does: "Blank the screen", act: () => blank(true) },
  { keys: ["q"], shown: "Q", does: "A QR code that takes phones to this landing", button: "QR code", act: showCode },
  { keys: ["f"], shown: "F F5", does: "Full screen", button: "Full screen", act: () => fillScreen(!document.fullscreenElement) },
  { keys: ["?"], shown: "?", does: "This list", button: "Keys", act: showKeys },
  { keys: ["Escape"], shown: "P Esc", does: "Leave projector mode", button: "Leave", act: () => setMode(false) },
];

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

const buttons = ACTIONS.filter(({ button }) => button).map(({ button, act }) => element("button", { onclick: act }, button));
const tools = element("nav", { className: "projector-tools", ariaLabel: "Projector" }, ...buttons);
const styled = new Promise((resolve) => {
  if (document.getElementById("present-style")) return resolve();
  const href = new URL("../css/present.css", import.meta.url);
  document.head.append(element("link", { rel: "stylesheet", href, onload: resolve, onerror: resolve }));
}).then(() => body.append(tools));

let toolsTimer;
// A clicker's start button sends F5 and Esc by turns.
let leftByEscape = false;

export async function toggle() {
  const standsAlone = document.querySelector(".lesson, .wiring-page") || location.pathname === `${body.dataset.root}/`;
  if (!presenting() && !standsAlone) {
    const walkthrough = element("a", { href: `${body.dataset.root}/` });
    follow(walkthrough);
    return location.assign(addressWith(walkthrough.href, { present: 1 }));
  }
  await styled;
  setMode(!presenting());
}

function setMode(on) {
  body.classList.toggle("present", on);
  blank(false);
  conceal(false);
  fillScreen(on);
  writeAddress();
  // A link that was drawn in projector mode would bring it back.
  for (const link of on ? [] : document.querySelectorAll("#page a[href*='present=1']")) {
    const url = new URL(link.href);
    url.searchParams.delete("present");
    link.href = url;
  }
  if (on) showTools();
  else document.querySelector("[data-present]").focus();
}

function fillScreen(full) {
  // A browser may refuse, or lack it as an iPhone does. The mode then fills the window.
  if (full) document.documentElement.requestFullscreen?.().catch(() => {});
  else if (document.fullscreenElement) document.exitFullscreen();
}

function blank(on) {
  if (on) player.pause();
  body.classList.toggle("blank", on);
}

function conceal(on) {
  if (on === player.concealed) return;
  player.pause();
  player.concealed = on;
  player.show();
  notify(on ? "Results are hidden until the next click." : "", TOOLS_MS);
}

function step(direction) {
  const reveals = player.concealed && direction > 0 && player.beat > 0;
  player.pause();
  conceal(false);
  if (!reveals) player.stepBeat(direction);
}

function showKeys() {
  const rows = ACTIONS.flatMap(({ shown, does }) => [
    element("dt", {}, ...shown.split(" ").map((key) => element("kbd", {}, key))),
    element("dd", {}, does),
  ]);
  const list = [element("h2", { id: "dialog-title" }, "Keys"), element("dl", { className: "keys" }, ...rows)];
  document.getElementById("dialog-body").replaceChildren(...list);
  player.pause();
  dialog.showModal();
}

async function showCode() {
  player.pause();
  const address = cursorAddress({ present: undefined, ...(player.concealed && { beat: 0 }) });
  const reply = await persistentFetch(`${body.dataset.root}/room?${new URLSearchParams({ address })}`);
  if (!reply.ok) return notify("This address is too long for a QR code.", TOOLS_MS);
  document.getElementById("dialog-body").innerHTML = await reply.text();
  dialog.showModal();
}

function closeDialog() {
  // Focus would linger in the closed dialog for a frame, and a quick next click would be lost.
  document.activeElement.blur();
  dialog.close();
}

function showTools() {
  body.classList.add("pointing");
  clearTimeout(toolsTimer);
  toolsTimer = setTimeout(() => body.classList.remove("pointing"), TOOLS_MS);
}

// What a key does here, if anything. Whatever covers the stage goes first, and the cursor stays.
function actionFor(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const action = ACTIONS.find(({ keys }) => keys?.includes(key));
  if (event.metaKey || event.ctrlKey !== event.altKey) return null;
  if (key === "F5" && (presenting() || leftByEscape)) return () => (presenting() ? fillScreen(true) : setMode(true));
  leftByEscape = presenting() ? key === "Escape" : leftByEscape && key === "Shift";
  if (!presenting()) return null;
  if (blanked()) return key === "Shift" ? null : () => blank(false);
  if (dialog.open) return action && closeDialog;
  if (keyIsTaken(event)) return null;
  return event.repeat && ![...FORWARD, ...BACKWARD].includes(key) ? action && (() => {}) : action?.act;
}

addEventListener("keydown", (event) => {
  const act = player.walk && actionFor(event);
  if (!act) return;
  event.preventDefault();
  act();
}, true);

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
// Each entry in the history has its own mode.
addEventListener("popstate", () => body.classList.toggle("present", new URLSearchParams(location.search).get("present") === "1"), true);
