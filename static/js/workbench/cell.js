// One field that floats over the stage's cells and moves as a spreadsheet's does.
import { player } from "../player.js";
import { bench, busy, byId, edit, numbersAt, session, token } from "./session.js";
import { findAgain, scan, sheets, spotAt, spotUnder, textOf } from "./sheets.js";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
// A pixel of a heat map is too small to type in.
const LEAST = { width: 40, height: 30, font: 16 };
const POINTER = 12;
// Grids that show again some numbers of another. Tab does not enter them.
const ECHOES = ["window", "around", "folded"];

const field = () => byId("cell");
// Typed numbers that the stage does not show yet.
const onTheWay = new Map();
let spot = null;
let typed = false;
// After F2 or a click in the field, left and right move the caret.
let inText = false;
// Where a run of Tabs began: Enter goes to the cell below it.
let runStart = null;
let fetched = {};

const placeOf = ({ sheet, index }) => ({ tensor: sheet.tensor, index: index.join() });
const keyOf = (at) => Object.values(placeOf(at)).join();
export const chosenPlace = () => spot && placeOf(spot);
export const isTyping = () => typed;
export const dropTyping = () => (typed = inText = false);

// A dropped file fills the whole of the channel or slice under it, or else the whole tensor.
export function placeUnder(event) {
  const { sheet, index } = spotUnder(event) ?? {};
  if (!sheet) return null;
  return index.length > 2 ? placeOf({ sheet, index: [...index.slice(0, -2), 0, 0] }) : { tensor: sheet.tensor };
}

function nameOf({ sheet: { tensor }, index }) {
  const [first, ...rest] = index;
  if (tensor === "bias") return "Bias";
  if (tensor === "weights" && rest.length === 1) return `Weight of input ${rest[0]}`;
  const noun = tensor === "input" ? "Input" : "Weight";
  return rest.length ? `${noun} · row ${index.at(-2)}, col ${index.at(-1)}` : `${noun} · entry ${first}`;
}

function position() {
  const { sheet, row, column } = spot;
  const { a: scale, e: left, f: top } = player.stage.svg.getScreenCTM();
  const frame = bench().getBoundingClientRect();
  const { style, classList } = byId("cell-editor");
  const font = Math.max(LEAST.font, 24 * scale);
  const width = Math.max(sheet.width * scale, LEAST.width, (Math.min(field().value.length, 24) * 0.62 + 0.9) * font);
  const height = Math.max(sheet.height * scale, LEAST.height);
  const x = left + (sheet.x + column * sheet.across + sheet.width / 2) * scale - frame.left;
  const y = top + (sheet.y + row * sheet.down + sheet.height / 2) * scale - frame.top;
  const start = Math.max(2, Math.min(x - width / 2, frame.width - width - 2));
  // Over a heat map the field would hide the picture, so it stands above its pixel and points at it.
  const lift = sheet.heat ? height + POINTER : height / 2;
  style.setProperty("--at", `${x - start}px`);
  Object.assign(style, { left: `${start}px`, top: `${y - lift}px`, width: `${width}px`, height: `${height}px`, fontSize: `${font}px` });
  classList.toggle("pointing", Boolean(sheet.heat));
  classList.toggle("named", Boolean(sheet.heat || ECHOES.includes(sheet.role)));
  classList.toggle("leftward", x > frame.width / 2);
}

function fill(text) {
  field().value = text;
  if (document.activeElement === field()) field().select();
  position();
}

// A heat map holds no figures, so the server is asked, once for each cell and scene.
async function showValue() {
  const key = keyOf(spot);
  const text = onTheWay.get(key)?.text ?? textOf(spot);
  if (text !== undefined) return fill(text);
  if (fetched.key !== key) fill("");
  if (fetched.key !== key || fetched.scene !== token()) fetched = { key, scene: token(), text: numbersAt(placeOf(spot)) };
  const { text: pending } = fetched;
  const value = await pending;
  if (spot && keyOf(spot) === key && pending === fetched.text && !typed) fill(value);
}

export function complain(problem = "") {
  byId("cell-problem").textContent = problem;
  field().setAttribute("aria-invalid", Boolean(problem));
}

function commit() {
  if (!spot || !typed) return;
  const [at, sent] = [spot, { text: field().value }];
  typed = false;
  onTheWay.set(keyOf(at), sent);
  // Among ranked channels, the slice being typed keeps its lane whatever its sum becomes.
  const lane = byId("channel") && at.sheet.tensor === "weights" && { channel: at.index[1] };
  edit({ do: "set", ...placeOf(at), ...lane }, sent.text).then((problem) => {
    if (onTheWay.get(keyOf(at)) === sent) onTheWay.delete(keyOf(at));
    if (problem) refused(at, sent.text, problem);
  });
}

// The typist goes back to what was refused, unless they are in the middle of something else.
function refused(at, text, problem) {
  const free = !typed && [field(), document.body].includes(document.activeElement);
  const again = free && findAgain(at);
  if (!again) {
    byId("problem").textContent = `${nameOf(at)} was not changed to “${text}”. ${problem}`;
    return;
  }
  open(again);
  typed = true;
  fill(text);
  complain(problem);
}

function open(next) {
  commit();
  spot = next;
  fetched = {};
  inText = false;
  player.pause();
  byId("cell-editor").hidden = false;
  byId("cell-name").textContent = field().ariaLabel = nameOf(spot);
  complain();
  position();
  field().focus({ preventScroll: true });
  showValue();
  field().scrollIntoView({ block: "nearest" });
}

function close() {
  commit();
  spot = runStart = null;
  byId("cell-editor").hidden = true;
}

// False if the stage shows no such numbers.
export function openFirst(tensor) {
  const first = sheets().filter((sheet) => !tensor || sheet.tensor === tensor).map((sheet) => scan(sheet)).find(Boolean);
  if (first) open(first);
  return Boolean(first);
}

function beside(down, across, { sheet, row, column } = spot) {
  for (let steps = 1; steps < Math.max(sheet.rows, sheet.columns); steps++) {
    const next = spotAt(sheet, row + down * steps, column + across * steps);
    if (next) return next;
  }
  return null;
}

function inNextSheet(direction) {
  const all = sheets().filter((sheet) => !ECHOES.includes(sheet.role) || sheet.element === spot.sheet.element);
  const at = all.findIndex((sheet) => sheet.element === spot.sheet.element);
  const next = at >= 0 && all[at + direction];
  const leavesFilter = spot.sheet.tensor !== "input" && (!next || next.tensor === "input");
  return (at >= 0 && leavesFilter && inNextFilter(direction)) || (next ? scan(next, direction) : null);
}

// The stage shows one filter or dense output at a time, so the cursor moves on with the typist.
function inNextFilter(direction) {
  const { shape, first, last } = player.walk;
  const position = player.position + direction * (shape.length === 3 ? player.perMap : 1);
  if (position < first || position > last) return null;
  commit();
  spot = null;
  player.go(position);
  const own = sheets().filter((each) => each.tensor !== "input" && !ECHOES.includes(each.role));
  return scan(own.at(direction > 0 ? 0 : -1), direction);
}

function following(direction) {
  const { sheet, row, column } = spot;
  return scan(sheet, direction, row * sheet.columns + column + direction) ?? inNextSheet(direction);
}

// Where a key leads: a spot, or null for nowhere. Undefined if the key is not one that moves.
function target({ key, shiftKey }) {
  const direction = shiftKey ? -1 : 1;
  const started = runStart;
  if (key === "Tab" || (key === " " && !inText)) {
    const [from, next] = [spot, following(direction)];
    runStart = next?.sheet.element === from.sheet.element && next.row === from.row ? (started ?? from.column) : null;
    return next;
  }
  if (key === "Enter") {
    runStart = null;
    const below = beside(direction, 0, { ...spot, column: started ?? spot.column });
    return below ?? (started === null ? null : inNextSheet(direction));
  }
  if (!ARROWS[key] || (ARROWS[key][1] && (inText || shiftKey))) return undefined;
  runStart = null;
  return beside(...ARROWS[key]);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !bench()) return;
  if (event.target !== field()) {
    if (event.target === document.body && ["Enter", "F2"].includes(event.key) && openFirst()) event.preventDefault();
    return;
  }
  if (event.key === "Escape") {
    typed = false;
    field().blur();
  } else if (event.key === "F2") {
    inText = true;
    field().setSelectionRange(field().value.length, field().value.length);
  }
  const next = target(event);
  // Past the last cell, Tab leaves the stage as it would any field.
  if (next === undefined || (next === null && event.key === "Tab")) return;
  event.preventDefault();
  open(next ?? spot);
});

document.addEventListener("input", ({ target }) => {
  if (target !== field()) return;
  typed = true;
  complain();
  position();
});

document.addEventListener("focusout", ({ target }) => {
  // Going to another window, say to copy a matrix, keeps the cell chosen.
  if (target === field() && spot && document.activeElement !== target) close();
});

// A cell opens on the press, since a repaint may replace it before the release, and the cursor stays put.
// A heat map waits for the click, which also brings the magnifier there.
for (const type of ["mousedown", "click"]) {
  document.addEventListener(type, (event) => {
    if (event.target === field() && type === "mousedown") inText = true;
    const under = event.button === 0 && spotUnder(event);
    if (!under) return;
    if (!under.sheet.heat) event.preventDefault();
    if (Boolean(under.sheet.heat) !== (type === "click")) return;
    runStart = null;
    open(under);
  }, true);
}

function follow() {
  if (!spot || !player.frame) return;
  const again = findAgain(spot);
  if (again) {
    spot = again;
    if (typed || inText) position();
    else showValue();
  } else if (typed) {
    byId("cell-editor").classList.add("named");
  } else if (!busy()) {
    field().blur();
  }
}

player.addEventListener("show", follow);
session.addEventListener("settled", follow);
addEventListener("resize", follow);
