// The page's one dialog. What it shows has a heading with the id dialog-title.
import { player } from "../stage/player.js";
import { swapIn } from "./connection.js";

export const dialog = document.getElementById("dialog");
const content = document.getElementById("dialog-body");

export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function open() {
  player.pause();
  if (!dialog.open) dialog.showModal();
}

export function showDialog(...children) {
  content.replaceChildren(...children);
  open();
}

export function fetchDialog(address) {
  player.pause();
  swapIn(address, { source: content, target: content, select: "[data-dialog-content], [data-problem]", swap: "innerHTML ignoreTitle:true" });
}

export function closeDialog() {
  content.dispatchEvent(new Event("htmx:abort"));
  dialog.close();
}

content.addEventListener("htmx:after:swap", open);
dialog.addEventListener("click", (event) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  const outside = event.clientX < left || event.clientX > right || event.clientY < top || event.clientY > bottom;
  if (event.target === dialog && outside) dialog.close();
});

// What was open or playing belongs to the page that Back or Forward leaves.
for (const type of ["popstate", "pagehide"]) {
  addEventListener(type, () => {
    closeDialog();
    player.pause();
  });
}
