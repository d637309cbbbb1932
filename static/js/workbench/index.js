// The workbench. Its parts listen on the document, so they outlive every swap of the page.
import "./panel.js";
import { openFirst } from "./cell.js";

// An empty workbench is ready for typing or pasting at once, except where that would raise a keyboard.
const startsEmpty = !new URL(performance.getEntriesByType("navigation")[0].name).searchParams.has("scene");

export function mount() {
  document.body.dataset.workbench = "ready";
  // Not "hover": Firefox denies that wherever it finds no mouse.
  if (startsEmpty && !matchMedia("(pointer: coarse)").matches) openFirst();
}
