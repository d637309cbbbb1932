// The grids on the stage that hold numbers which can be typed, and which number each of their cells is.
import { player } from "../player.js";
import { figureIn, gridsOnStage, isHeatMap } from "../pointer.js";
import { bench, staged } from "./session.js";

const INPUT = "-1";
const TAB_ORDER = ["input", "weights", "bias"];

// For each place along a padded axis, the input's own index there. A mirrored copy has none.
function ownIndexes(source, size) {
  const first = source.findIndex((_, start) => source[start] === 0 && source[start + size - 1] === size - 1);
  const copies = first >= 0 && source.filter((index) => index >= 0).length > size;
  return source.map((index, place) => (index < 0 || (copies && index !== place - first) ? null : index));
}

const within = (prefix, rows, columns) => (row, column) =>
  rows[row] == null || columns[column] == null ? null : [...prefix, rows[row], columns[column]];
const upTo = (count, turned) => Array.from({ length: count }, (_, index) => (turned ? count - 1 - index : index));

function inputCells(grid, grids) {
  const shape = bench().dataset.input.split(",").map(Number);
  const { axes } = player.walk;
  const lane = grids.find((each) => each.role === "input" && each.lane === grid.lane);
  if (lane?.source === INPUT && (grid === lane || (grid.role === "window" && lane.heat))) {
    const own = axes.map(({ source }, axis) => ownIndexes(source, shape[axis + 1]));
    const magnified = axes.map(({ starts, offsets }, axis) => offsets.map((offset) => own[axis][starts[player.cell[axis + 1]] + offset]));
    return within([Number(lane.channel)], ...(grid === lane ? own : magnified));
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

// The filter is the cursor's, so that typing can go on into one whose frame is still on its way.
function weightCells(grid) {
  if (grid.entries) return (row) => [player.cell[0], Number(grid.entries.split(",")[row])];
  const turned = "turned" in grid;
  return within([player.cell[0], Number(grid.slice)], upTo(grid.rows, turned), upTo(grid.columns, turned));
}

// A dense layer's weights drawn as maps: `votes` is the first cell's entry, and the step per row and per column.
function foldedCells(grid) {
  const [first, perRow, perColumn] = grid.votes.split(" ").map(Number);
  return (row, column) => [player.cell[0], first + row * perRow + column * perColumn];
}

function biasSheet(element) {
  // The figure ends at its x and stands on its y.
  const [end, base] = ["x", "y"].map((name) => Number(element.querySelector("text").getAttribute(name)));
  const [width, height] = [Math.max(64, element.textContent.length * 18), 40];
  const box = { x: end + 10 - width, y: base - 30, across: width, down: height, width, height };
  return { ...box, element, rows: 1, columns: 1, role: "bias", tensor: "bias", indexAt: () => [player.cell[0]] };
}

// In the order that Tab takes. Each has `indexAt(row, column)`, which is null on padding.
export function sheets() {
  const grids = gridsOnStage().map((grid) => ({ ...grid, heat: isHeatMap(grid) }));
  const ownWeights = staged() && !("model" in bench().dataset);
  const found = grids.flatMap((grid) => {
    if (grid.role === "folded" && ownWeights && grid.votes) return [{ ...grid, tensor: "weights", indexAt: foldedCells(grid) }];
    if (grid.role === "kernel") return ownWeights ? [{ ...grid, tensor: "weights", indexAt: weightCells(grid) }] : [];
    const indexAt = inputCells(grid, grids);
    return indexAt ? [{ ...grid, tensor: "input", indexAt }] : [];
  });
  if (ownWeights) found.push(...[...player.stage.svg.querySelectorAll("[data-bias]")].map(biasSheet));
  return found.sort((one, other) => TAB_ORDER.indexOf(one.tensor) - TAB_ORDER.indexOf(other.tensor));
}

// A spot is a cell of a sheet: {sheet, row, column, index}.
export function spotAt(sheet, row, column) {
  const index = row >= 0 && row < sheet.rows && column >= 0 && column < sheet.columns && sheet.indexAt(row, column);
  return index ? { sheet, row, column, index } : null;
}

// The first spot from a position on, in reading order or against it.
export function scan(sheet, direction = 1, from = direction > 0 ? 0 : sheet.rows * sheet.columns - 1, test = () => true) {
  for (let position = from; position >= 0 && position < sheet.rows * sheet.columns; position += direction) {
    const spot = spotAt(sheet, Math.floor(position / sheet.columns), position % sheet.columns);
    if (spot && test(spot)) return spot;
  }
  return null;
}

// The same number after a repaint, wherever it is drawn now.
export function findAgain({ sheet: { tensor, role }, row, column, index }) {
  const same = (spot) => spot?.index.every((at, axis) => at === index[axis]);
  const alike = sheets().filter((sheet) => sheet.tensor === tensor && sheet.role === role);
  return alike.map((sheet) => spotAt(sheet, row, column)).find(same) ?? alike.map((sheet) => scan(sheet, 1, 0, same)).find(Boolean);
}

export function spotUnder({ target, clientX, clientY }) {
  if (!bench() || !player.stage.element.contains(target)) return null;
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(player.stage.svg.getScreenCTM().inverse());
  return sheets().map((sheet) => spotAt(sheet, Math.floor((y - sheet.y) / sheet.down), Math.floor((x - sheet.x) / sheet.across))).find(Boolean);
}

// The number as the stage holds it, in full. A heat map holds none.
export function textOf({ sheet, row, column }) {
  if (!player.frame) return undefined;
  const figure = sheet.tensor === "bias" ? sheet.element.querySelector("text") : figureIn({ ...sheet, row, column });
  return (figure?.dataset.full ?? figure?.textContent)?.replace("−", "-");
}
