// Cells whose text the server refused. Each stays flagged, on the stage and in the panel, until it is put right.
import { player } from "../stage/player.js";
import { boxOf, spotOf } from "./grids.js";
import { exists, keyOf, nameOf, targetOf } from "./order.js";
import { bench, byId, numbersAt, session, state } from "./session.js";
import { RENUMBERS } from "./undo.js";

const FILLS = ["paste", "clear", "random", "preset", "photo", "shift"];

const flags = new Map();
const layerOf = ({ tensor }) => (tensor === "input" ? null : state().layer);
const idOf = (cell) => `${layerOf(cell)} ${keyOf(cell)}`;
const onShow = () => [...flags.values()].filter(({ cell, layer }) => layer === layerOf(cell) && exists(cell));

// {text, problem}, if the cell is flagged.
export const refusalAt = (cell) => flags.get(idOf(cell));
export const listedCell = (button) => onShow()[[...byId("refused").children].indexOf(button)]?.cell;

export function flag(cell, text, problem) {
  flags.set(idOf(cell), { cell, text, problem, layer: layerOf(cell), value: numbersAt(targetOf(cell)) });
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

// A paste at a cell puts right only the cells that it reaches.
session.addEventListener("edited", async ({ detail: { do: kind, index, tensor = kind === "preset" ? "weights" : "input" } }) => {
  if (RENUMBERS.includes(kind)) flags.clear();
  for (const { cell, value } of FILLS.includes(kind) ? onShow() : []) {
    if (cell.tensor === tensor && (!index || (await value) !== (await numbersAt(targetOf(cell))))) flags.delete(idOf(cell));
  }
  list();
});
player.addEventListener("mount", () => bench() && list());
player.addEventListener("show", () => flags.size && mark());
addEventListener("resize", mark);
