// Starts a served page. Features load their own modules when their markup first appears.
import "./stage/controls.js";
import "./page/images.js";
import "./page/menu.js";
import "./stage/navigation.js";
import "./stage/pointer.js";
import { dialog, fetchDialog } from "./page/dialog.js";
import { showKeys } from "./page/keys.js";
import { player } from "./stage/player.js";

const mounted = new WeakSet();

// An element with data-module="x.js" gets that module's mount(element), once.
function mountModules() {
  for (const element of document.querySelectorAll("[data-module]")) {
    if (mounted.has(element)) continue;
    mounted.add(element);
    import(`./${element.dataset.module}`).then((module) => module.mount?.(element));
  }
}

// Settling starts right after the markup changes, so the player takes over before the next paint.
document.addEventListener("htmx:before:settle", ({ target }) => {
  if (!dialog.contains(target) && (target.id === "page" || target.querySelector("[data-stage]"))) player.mount();
  mountModules();
});

document.addEventListener("click", (event) => {
  if (event.target.closest("#present")) import("./stage/projector.js").then((projector) => projector.toggle());
  if (event.target.closest("#show-keys")) showKeys();
  const link = event.target.closest("a[data-dialog]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  fetchDialog(link.getAttribute("href"));
});

if (document.body.matches(".present")) import("./stage/projector.js");
player.mount();
mountModules();
try {
  if (sessionStorage["convlens.room"] && !document.body.matches(".embed")) import("./room/enter.js").then((room) => room.resume());
} catch {
  // A browser that keeps nothing is in no room.
}
