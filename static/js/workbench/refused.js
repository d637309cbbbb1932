// Cells whose text the server refused. Each stays flagged, on the stage and in the panel, until it is put right.
import { player } from "../player.js";
import { boxOf, spotOf } from "./grids.js";
import { exists, keyOf, nameOf } from "./order.js";
import { bench, byId, session, state } from "./session.js";

const FILLS = ["paste", "clear", "random", "preset", "photo", "shift"];
const CHANGES_LAYERS = ["new", "open", "remove", "move", "fix"];

const flags = new Map();
const layerOf = ({ tensor }) => (tensor === "input" ? null : state().layer);
const idOf = (cell) => `${layerOf(cell)} ${keyOf(cell)}`;
const onShow = () => [...flags.values()].filter(({ cell, layer }) => layer === layerOf(cell) && exists(cell));

// {text, problem}, if the cell is flagged.
export const refusalAt = (cell) => flags.get(idOf(cell));
export const listedCell = (button) => onShow()[[...byId("refused").children].indexOf(button)]?.cell;

export function flag(cell, text, problem) {
  flags.set(idOf(cell), { cell, text, problem, layer: layerOf(cell) });
  list();
}

export function unflag(cell) {
  if (flags.delete(idOf(cell))) list();
}

function list() {
  const buttons = onShow().map(({ cell, problem }) => Object.assign(document.createElement("button"), { textContent: `${nameOf(cell)} was not changed. ${problem}` }));
  if (buttons.map((button) => button.textContent).join("") !== byId("refused").textContent) byId("refused").replaceChildren(...buttons);
  mark();
}

function mark() {
  if (!bench()) return;
  byId("cell-flags").replaceChildren(...onShow().flatMap(({ cell, text }) => {
    const spot = spotOf(cell);
    if (!spot) return [];
    const { x, y, width, height, scale } = boxOf(spot);
    const element = Object.assign(document.createElement("span"), { textContent: text });
    Object.assign(element.style, { left: `${x - width / 2}px`, top: `${y - height / 2}px`, width: `${width}px`, height: `${height}px`, fontSize: `${20 * scale}px` });
    return element;
  }));
}

session.addEventListener("edited", ({ detail: { do: kind, tensor = kind === "preset" ? "weights" : "input" } }) => {
  for (const [id, { cell, layer }] of flags) {
    const filled = FILLS.includes(kind) && cell.tensor === tensor && layer === layerOf(cell);
    if (filled || CHANGES_LAYERS.includes(kind)) flags.delete(id);
  }
  list();
});
player.addEventListener("mount", () => bench() && list());
player.addEventListener("show", () => flags.size && mark());
addEventListener("resize", mark);
