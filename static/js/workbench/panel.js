// The side panel: each control describes its edit in data attributes, and this sends it.
import { bindKeys } from "../page/keys.js";
import { player } from "../stage/player.js";
import { openNumbers } from "./bring.js";
import { isTyping, openFirst } from "./cell.js";
import { bench, busy, byId, edit, report, restoreBias, session, state, timeline, travel } from "./session.js";

const STEPS = { ArrowUp: 1, ArrowDown: -1 };
// Fields whose text is being typed or was refused, which a repaint must leave alone.
const held = new WeakSet();
let moreIsOpen = false;
let shownLayer = null;
let justRemoved = false;

async function submit(control, extra = {}) {
  held.delete(control);
  const text = control.type === "checkbox" ? String(control.checked) : control.value;
  const done = await report(edit({ ...control.dataset, ...extra }, text));
  if (!done && ["text", "textarea"].includes(control.type) && !held.has(control)) {
    control.value = text;
    held.add(control);
    refresh();
  }
  return done;
}

// The second half of a double click would meet the next layer's button, or whatever has moved under the pointer.
document.addEventListener("click", (event) => {
  const removes = Boolean(event.target.closest("#remove, .fixes button"));
  if (justRemoved && (event.detail > 1 || (removes && busy()))) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else justRemoved = removes;
}, true);

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("#panel button");
  if (!button || (button.ariaDisabled === "true" && !busy())) return;
  const { type, bring } = button.dataset;
  if (button.id === "undo" || button.id === "redo") report(travel(button.id));
  else if (type || bring) (type && openFirst(type)) || openNumbers({ tensor: type ?? bring });
  else if (button.dataset.do) {
    const field = button.closest(".stepper")?.querySelector("input");
    held.delete(field);
    const isNew = button.id === "new";
    if ((await submit(button)) && isNew) openFirst();
  }
});

document.addEventListener("input", ({ target }) => target.matches("#panel :is(input, textarea)[data-do]:not([type])") && held.add(target));
document.addEventListener("change", ({ target }) => {
  if (target.id === "bias") report(target.checked ? restoreBias() : edit({ do: "no_bias" }));
  else if (target.matches("#panel [data-do]")) submit(target);
});

// Text that is still being typed has the browser's own undo.
const travels = (way) => ({ target }) => !isTyping() && !held.has(target) && !target.closest("dialog") && report(travel(way));

function step({ target, key }) {
  if (held.has(target)) submit(target);
  submit(target, { by: STEPS[key] });
}

function giveUp({ target }) {
  if (!held.delete(target)) return false;
  byId("problem").textContent = "";
  refresh();
}

bindKeys(
  { keys: ["Mod+z"], does: "Undo", within: "*", priority: 1, when: bench, act: travels("undo") },
  { keys: ["Mod+Shift+z", "Mod+y"], does: "Redo", within: "*", priority: 1, when: bench, act: travels("redo") },
  { keys: Object.keys(STEPS), within: ".stepper input", priority: 1, act: step },
  { keys: ["Escape"], within: "#panel :is(input, textarea)", priority: 1, act: giveUp },
);

document.addEventListener("toggle", ({ target }) => target.id === "more" && (moreIsOpen = target.open), true);

// A morph leaves alone what a user has touched, so bring every control back to what the scene says.
function refresh() {
  if (!bench()) return;
  if (byId("more")) byId("more").open = moreIsOpen;
  document.querySelector(".scene-title span")?.replaceChildren(state().title);
  for (const way of ["undo", "redo"]) byId(way).ariaDisabled = timeline[way].length === 0;
  if (busy()) return;
  const moved = shownLayer !== state().layer;
  for (const control of byId("panel").querySelectorAll("input, select, textarea")) {
    if (moved && control !== document.activeElement) held.delete(control);
    control.ariaInvalid = held.has(control) && byId("problem").textContent ? "true" : null;
    if (control.options) control.selectedIndex = Math.max(0, [...control.options].findIndex((option) => option.defaultSelected));
    else if (control.type === "checkbox") control.checked = control.defaultChecked;
    else if (!held.has(control) && control.value !== control.defaultValue) control.value = control.defaultValue;
  }
  const linked = shownLayer === null ? document.querySelector(".card:target") : null;
  // Where the panel lies below the stage, scrolling to it would take the stage away.
  if (moved && byId("cards").scrollHeight > byId("cards").clientHeight) (linked ?? byId("open-layer"))?.scrollIntoView({ block: "nearest" });
  shownLayer = state().layer;
}

player.addEventListener("mount", refresh);
session.addEventListener("settled", refresh);
refresh();
