// Starts a served page. Features load their own modules when their markup first appears.
import "./controls.js";
import "./navigation.js";
import "./pointer.js";
import { player } from "./player.js";

const mounted = new WeakSet();
const dialog = document.getElementById("dialog");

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
  if (!dialog.contains(target) && (target.closest("#page") === target || target.querySelector("[data-stage]"))) player.mount();
  mountModules();
});

// A link with data-dialog shows its reply in the dialog. The reply's heading has the id dialog-title.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-dialog]");
  if (!link) return;
  event.preventDefault();
  player.pause();
  await htmx.ajax("GET", link.href, { target: "#dialog-body", select: "[data-dialog-content], [data-problem]", swap: "innerHTML" });
  dialog.showModal();
});
dialog.addEventListener("click", (event) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  const outside = event.clientX < left || event.clientX > right || event.clientY < top || event.clientY > bottom;
  if (event.target === dialog && outside) dialog.close();
});

player.mount();
mountModules();
