// Where the stage draws the cells that can be typed. Nothing else in the workbench reads the stage's markup.
import { player } from "../stage/player.js";
import { figureIn, gridsOnStage, isHeatMap } from "../stage/pointer.js";
import { targetOf } from "./order.js";
import { bench, state } from "./session.js";

const INPUT = "-1";
// Grids that show again some numbers of another.
const ECHOES = ["window", "around", "folded"];

// For each place along a padded axis, the input's own index there. A mirrored copy has none.
function ownIndexes(source, size) {
  const first = source.findIndex((_, start) => source[start] === 0 && source[start + size - 1] === size - 1);
  const copies = first >= 0 && source.filter((index) => index >= 0).length > size;
  return source.map((index, place) => (index < 0 || (copies && index !== place - first) ? null : index));
}

const within = (prefix, rows, columns) => (row, column) =>
  rows[row] == null || columns[column] == null ? null : [...prefix, rows[row], columns[column]];
const upTo = (count) => [...Array(count).keys()];
// A grid may show just a block of a large window or kernel.
const blockOf = ({ top = 0, left = 0, rows, columns }) => [[top, rows], [left, columns]].map(([first, count]) => upTo(count).map((step) => Number(first) + step));

function inputCells(grid, grids, shape) {
  const { axes } = player.walk;
  const lane = grids.find((each) => each.role === "input" && each.lane === grid.lane);
  if (lane?.source === INPUT && (grid === lane || grid.role === "window")) {
    const own = axes.map(({ source }, axis) => ownIndexes(source, shape[axis + 1]));
    const magnified = axes.map(({ starts, offsets }, axis) => blockOf(grid)[axis].map((tap) => own[axis][starts[player.cell[axis + 1]] + offsets[tap]]));
    return within([Number(grid.channel ?? lane.channel)], ...(grid === lane ? own : magnified));
  }
  if (grid.role === "around") {
    const [channel, ...middle] = player.cell;
    const near = middle.map((at, axis) => upTo(grid.rows).map((step) => upTo(shape[axis + 1])[at + step - (grid.rows - 1) / 2]));
    return within([channel], ...near);
  }
  if (grid.source !== INPUT) return null;
  if (shape.length === 3 && grid.channel) return within([Number(grid.channel)], upTo(grid.rows), upTo(grid.columns));
  return (row, column) => {
    const entry = row * grid.columns + column;
    return entry < shape[0] ? [entry, ...shape.slice(1).fill(0)] : null;
  };
}

function weightCells(grid) {
  if (grid.entries) return (row) => [player.cell[0], Number(grid.entries.split(",")[row])];
  return within([player.cell[0], Number(grid.slice)], ...blockOf(grid));
}

// A dense layer's weights drawn as maps: `votes` is the first cell's entry, and the step per row and per column.
function foldedCells(grid) {
  const [first, perRow, perColumn] = grid.votes.split(" ").map(Number);
  return (row, column) => [player.cell[0], first + row * perRow + column * perColumn];
}

function biasGrid(element) {
  // The figure ends at its x and stands on its y.
  const [end, base] = ["x", "y"].map((name) => Number(element.querySelector("text").getAttribute(name)));
  const [width, height] = [Math.max(64, element.textContent.length * 18), 40];
  const box = { x: end + 10 - width, y: base - 30, across: width, down: height, width, height };
  return { ...box, element, rows: 1, columns: 1, role: "bias", echo: false, tensor: "bias", indexAt: () => [player.cell[0]] };
}

// Each has `indexAt(row, column)`, which is null on padding. Echoes come last.
function editableGrids() {
  const { shapes } = state();
  const grids = gridsOnStage().map((grid) => ({ ...grid, heat: isHeatMap(grid), echo: ECHOES.includes(grid.role) }));
  const found = grids.flatMap((grid) => {
    if (grid.role === "folded" && shapes.weights && grid.votes) return { ...grid, map: true, tensor: "weights", indexAt: foldedCells(grid) };
    if (grid.role === "kernel") return shapes.weights ? { ...grid, tensor: "weights", indexAt: weightCells(grid) } : [];
    const indexAt = inputCells(grid, grids, shapes.input);
    return indexAt ? { ...grid, tensor: "input", indexAt } : [];
  });
  if (shapes.bias) found.push(...[...player.stage.svg.querySelectorAll("[data-bias]")].map(biasGrid));
  return found.sort((one, other) => one.echo - other.echo);
}

// A spot is a cell where one grid draws it: {cell, grid, row, column}.
export function spotAt(grid, row, column) {
  const index = row >= 0 && row < grid.rows && column >= 0 && column < grid.columns && grid.indexAt(row, column);
  return index ? { cell: { tensor: grid.tensor, index }, grid, row, column } : null;
}

function spotIn(grid, { index }) {
  for (let row = 0; row < grid.rows; row++) {
    for (let column = 0; column < grid.columns; column++) {
      if (grid.indexAt(row, column)?.every((at, axis) => at === index[axis])) return spotAt(grid, row, column);
    }
  }
  return null;
}

// Where a cell is drawn now, by choice in a grid of this role. Null if it is out of sight.
// A dense layer's maps count only by choice, so that the field does not jump between them and the table.
export function spotOf(cell, role) {
  const grids = editableGrids().filter((grid) => grid.tensor === cell.tensor && (!grid.map || grid.role === role));
  for (const grid of [...grids.filter((each) => each.role === role), ...grids]) {
    const spot = spotIn(grid, cell);
    if (spot) return spot;
  }
  return null;
}

export function spotUnder({ target, clientX, clientY }) {
  if (!bench() || !player.stage.element.contains(target)) return null;
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(player.stage.svg.getScreenCTM().inverse());
  return editableGrids().map((grid) => spotAt(grid, Math.floor((y - grid.y) / grid.down), Math.floor((x - grid.x) / grid.across))).find(Boolean);
}

// A dropped file fills the whole of the channel, slice or map under it, or else the whole tensor.
export function dropTarget(event) {
  const { grid, cell } = spotUnder(event) ?? {};
  if (!grid) return null;
  if (grid.map) return { ...targetOf(spotAt(grid, 0, 0).cell), on_map: true };
  return cell.index.length > 2 ? targetOf({ ...cell, index: [...cell.index.slice(0, -2), 0, 0] }) : { tensor: cell.tensor };
}

// The middle of a spot within the workbench, and its size, in pixels.
export function boxOf({ grid, row, column }) {
  const { a: scale, e: left, f: top } = player.stage.svg.getScreenCTM();
  const frame = bench().getBoundingClientRect();
  const x = left + (grid.x + column * grid.across + grid.width / 2) * scale - frame.left;
  const y = top + (grid.y + row * grid.down + grid.height / 2) * scale - frame.top;
  return { x, y, width: grid.width * scale, height: grid.height * scale, scale };
}

// The number as the stage holds it, in full. A heat map holds none.
export function textOf({ grid, row, column }) {
  if (!player.frame) return undefined;
  const figure = grid.tensor === "bias" ? grid.element.querySelector("text") : figureIn({ ...grid, row, column });
  return (figure?.dataset.full ?? figure?.textContent)?.replace("−", "-");
}
