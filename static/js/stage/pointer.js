// Pointing at the stage: it previews a landing, marks what a cell is tied to, and shows full values.
import { player } from "./player.js";
import { numbersOf, shape } from "./stage.js";

const TERMS = ["window", "kernel", "products"];
const PADDING = -1;
// A layer this small is fetched whole as soon as a pointer comes near.
const SMALL_LAYER = 128;
const RESTING_MS = 150;

const marks = shape("path", "marks");
const fullValue = Object.assign(document.createElement("p"), { className: "full-value", hidden: true, ariaHidden: "true" });
let lastPoint = null;
let resting;

// Read once for each paint that changes the picture, since a pointer asks far more often.
export function gridsOnStage() {
  return (player.stage.grids ??= [...player.stage.svg.querySelectorAll("[data-grid]")].map((element) => {
    const [x, y, across, down, width, height, rows, columns] = numbersOf(element.dataset.box);
    return { element, ...element.dataset, role: element.dataset.grid, x, y, across, down, width, height, rows, columns };
  }));
}

// Every grid cell under the pointer, topmost last: {role, row, column, element, …the grid's data}.
export function cellsUnder({ clientX, clientY }, grids = gridsOnStage()) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(player.stage.svg.getScreenCTM().inverse());
  return grids.flatMap((grid) => {
    const row = Math.floor((y - grid.y) / grid.down);
    const column = Math.floor((x - grid.x) / grid.across);
    const inside = row >= 0 && row < grid.rows && column >= 0 && column < grid.columns;
    const inHole = x - grid.x - column * grid.across > grid.width || y - grid.y - row * grid.down > grid.height;
    return inside && !inHole ? [{ ...grid, row, column }] : [];
  });
}

export const isHeatMap = (grid) => grid.element.querySelector("image") !== null;

// The landing that a cell stands for. An input cell stands for the window most nearly centred on it.
function landingOf(hit, { viaInput }) {
  if (hit.lands) {
    const [first, perRow, perColumn] = numbersOf(hit.lands);
    const position = first + hit.row * perRow + hit.column * perColumn;
    return position >= player.walk.first && position <= player.walk.last ? position : null;
  }
  if (hit.role !== "input" || !viaInput) return null;
  const [row, column] = player.walk.axes.map(({ starts, offsets }, axis) => {
    const start = (axis ? hit.column : hit.row) - offsets.at(-1) / 2;
    const beyond = starts.findIndex((each) => each >= start);
    if (beyond < 0) return starts.length - 1;
    return beyond > 0 && start - starts[beyond - 1] < starts[beyond] - start ? beyond - 1 : beyond;
  });
  return player.cell[0] * player.perMap + row * player.walk.columns + column;
}

// Each tie is a grid with the rows and columns to mark in it.
function tiesOf(hit, grids) {
  const { axes } = player.walk;
  // A grid may show just a block of a large window or kernel.
  const spot = [hit.row + Number(hit.top ?? 0), hit.column + Number(hit.left ?? 0)];
  const lane = grids.filter((grid) => grid.lane === hit.lane);
  if (TERMS.includes(hit.role) && hit.lane) {
    const ties = lane.filter((grid) => TERMS.includes(grid.role)).map((grid) => [grid, [hit.row], [hit.column]]);
    if (!axes) return ties;
    const places = axes.map(({ starts, offsets, source }, axis) =>
      hit.role === "kernel"
        ? starts.map((start) => start + offsets[spot[axis]]).filter((place) => source[place] !== PADDING)
        : [starts[player.cell[axis + 1]] + offsets[spot[axis]]],
    );
    return [...ties, [lane.find((grid) => grid.role === "input"), ...places]];
  }
  if (hit.role !== "input") return [];
  const fed = axes.map(({ starts, offsets, source }, axis) => {
    const reads = (place) => place === spot[axis] || (source[place] !== PADDING && source[place] === source[spot[axis]]);
    return starts.flatMap((start, output) => (offsets.some((offset) => reads(start + offset)) ? [output] : []));
  });
  const outputs = grids.filter((grid) => grid.role === "output" || grid.role === "after");
  return [[hit, [hit.row], [hit.column]], ...outputs.map((grid) => [grid, ...fed])];
}

// On a heat map, neighbouring cells join into one run, which keeps the path short.
function runsOf(indexes, joined) {
  const runs = [];
  for (const index of indexes) {
    const last = runs.at(-1);
    if (joined && last && last[0] + last[1] === index) last[1]++;
    else runs.push([index, 1]);
  }
  return runs;
}

function mark(ties) {
  if (!ties.length && !marks.getAttribute("d")) return;
  const blocks = new Set();
  for (const [grid, rows, columns] of ties) {
    const heat = isHeatMap(grid);
    const inset = heat ? 0 : 5;
    for (const [row, tall] of runsOf(rows, heat)) {
      for (const [column, wide] of runsOf(columns, heat)) {
        const [width, height] = [grid.width * wide - 2 * inset, grid.height * tall - 2 * inset];
        blocks.add(`M${grid.x + column * grid.across + inset} ${grid.y + row * grid.down + inset}h${width}v${height}h${-width}z`);
      }
    }
  }
  marks.setAttribute("d", [...blocks].join(""));
  marks.classList.toggle("dense", blocks.size > 300);
}

function showFullValue(event, hits) {
  const top = hits.at(-1);
  const figure = event.target.closest("[data-full]") ?? (top && figureIn(top));
  fullValue.hidden = !figure?.dataset.full || getComputedStyle(figure).visibility === "hidden";
  if (fullValue.hidden) return;
  fullValue.textContent = figure.dataset.full;
  const left = Math.max(4, Math.min(event.clientX - fullValue.offsetWidth / 2, innerWidth - fullValue.offsetWidth - 4));
  fullValue.style.translate = `${left}px ${event.clientY - fullValue.offsetHeight - 18}px`;
}

// The text in a cell, if it has one.
export function figureIn({ element, x, y, across, down, width, height, row, column }) {
  const within = (offset, size) => offset > 0 && offset < size;
  return [...element.querySelectorAll("text")].find(
    (text) => within(text.getAttribute("x") - x - column * across, width) && within(text.getAttribute("y") - y - row * down, height),
  );
}

function point(event, { clicked }) {
  const [onStage, from] = [cellsUnder(event), player.position];
  const landings = onStage.map((hit) => landingOf(hit, { viaInput: clicked || isHeatMap(hit) }));
  const landing = landings.find((each) => each !== null) ?? null;
  const { classList } = player.stage.element;
  classList.toggle("aiming", landing !== null);
  classList.toggle("peeking", !player.concealed && onStage.some((hit) => hit.lands || hit.role === "input"));
  clearTimeout(resting);
  if (landing === null) {
    // Not at once, or the picture would flicker over the gaps between cells.
    resting = setTimeout(() => player.preview(null), RESTING_MS);
  } else if (clicked) {
    player.pause();
    player.go(landing);
  } else if (!player.playing) {
    player.preview(landing);
    resting = setTimeout(() => player.walk && player.frames.want(player.position), RESTING_MS);
  }
  // An output cell is tied to nothing, and looking again after a move would force a layout.
  const hits = onStage.some((hit) => hit.lands) || player.position === from ? onStage : cellsUnder(event);
  mark(hits.flatMap((hit) => tiesOf(hit, gridsOnStage())));
  showFullValue(event, hits);
}

function clear() {
  mark([]);
  if (!fullValue.hidden) fullValue.hidden = true;
  for (const name of ["aiming", "peeking"]) player.stage?.element.classList.toggle(name, false);
}

function leave() {
  if (!lastPoint) return;
  lastPoint = null;
  player.preview(null);
  clear();
}

const onStage = (event) => player.walk && !event.defaultPrevented && player.stage.element.contains(event.target);

document.addEventListener("pointermove", (event) => {
  const place = `${event.clientX} ${event.clientY}`;
  if (event.pointerType === "touch" || place === lastPoint) return;
  if (!onStage(event)) return leave();
  lastPoint = place;
  const { first, last } = player.walk;
  point(event, { clicked: false });
  if (last - first < SMALL_LAYER) player.frames.want(player.position, { behind: SMALL_LAYER, ahead: SMALL_LAYER });
});

document.addEventListener("click", (event) => onStage(event) && point(event, { clicked: true }));

document.documentElement.addEventListener("pointerleave", leave);
document.addEventListener("scroll", () => (fullValue.hidden = true), true);

player.addEventListener("move", clear);
player.addEventListener("mount", () => {
  clear();
  player.stage.svg.append(marks);
  document.body.append(fullValue);
});
