// One field that floats over the stage's cells and moves as a spreadsheet's does.
import { bindKeys } from "../page/keys.js";
import { player } from "../stage/player.js";
import { boxOf, spotAt, spotOf, spotUnder, textOf } from "./grids.js";
import { beside, beyondRows, endOf, exists, following, hasRows, inColumn, keyOf, nameOf, targetOf } from "./order.js";
import { flag, listedCell, refusalAt, unflag } from "./refused.js";
import { bench, busy, byId, edit, numbersAt, reshaping, session, state, token } from "./session.js";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
// A pixel of a heat map is too small to type in.
const LEAST = { width: 40, height: 30, font: 16 };
const POINTER = 12;
const THE_END = "That was the last cell.";

const field = () => byId("cell");
// Typed numbers that the stage does not show yet.
const onTheWay = new Map();
// Moves that wait for the shapes which an edit is about to change.
const backlog = [];
// The open cell, and where it is drawn, if it is.
let cell = null;
let spot = null;
// The kind of grid that was clicked. A cell that is drawn twice is opened there.
let clicked = null;
let typed = false;
// After F2 or a click in the field, left and right move the caret.
let inText = false;
// The column where a run of Tabs began: Enter goes on below it.
let runStart = null;
// A Tab has just led to a new row, so Enter has nothing left to do.
let wrapped = false;
// A Tab has led past the last cell, so a number too many must not replace it.
let ended = false;
let fetched = {};
// The cell that the stage was last asked to show.
let revealed = null;

export const isTyping = () => typed;
export const dropTyping = () => (typed = inText = false);
export const pasteTarget = () => cell && { ...targetOf(cell), on_map: Boolean(spot?.grid.map) };

function position() {
  const frame = bench().getBoundingClientRect();
  const stage = player.stage.element.getBoundingClientRect();
  const adrift = { x: stage.left + stage.width / 2 - frame.left, y: stage.top + 32 - frame.top, width: 0, height: 0, scale: 1 };
  const { x, y, scale, ...box } = spot ? boxOf(spot) : adrift;
  const { style, classList } = byId("cell-editor");
  const font = Math.max(LEAST.font, 24 * scale);
  const width = Math.max(box.width, LEAST.width, (Math.min(field().value.length, 24) * 0.62 + 0.9) * font);
  const height = Math.max(box.height, LEAST.height);
  const start = Math.max(2, Math.min(x - width / 2, frame.width - width - 2));
  // Over a heat map the field would hide the picture, so it stands above its pixel and points at it.
  const heat = Boolean(spot?.grid.heat);
  const lift = heat ? height + POINTER : height / 2;
  style.setProperty("--at", `${x - start}px`);
  Object.assign(style, { left: `${start}px`, top: `${y - lift}px`, width: `${width}px`, height: `${height}px`, fontSize: `${font}px` });
  classList.toggle("pointing", heat);
  classList.toggle("named", !spot || heat || spot.grid.echo);
  classList.toggle("leftward", x > frame.width / 2);
}

function fill(text) {
  field().value = text;
  if (document.activeElement === field()) field().select();
  position();
}

// Where the stage holds no figure the server is asked, once for each cell and scene.
async function showValue() {
  const key = keyOf(cell);
  const text = onTheWay.get(key)?.text ?? refusalAt(cell)?.text ?? (spot && textOf(spot));
  if (text != null) return fill(text);
  if (fetched.key !== key) fill("");
  if (busy()) return;
  if (fetched.key !== key || fetched.scene !== token()) fetched = { key, scene: token(), text: numbersAt(targetOf(cell)) };
  const { text: pending } = fetched;
  const value = await pending;
  if (cell && keyOf(cell) === key && pending === fetched.text && !typed) fill(value);
}

// Brings the field to the open cell, and asks the stage for a cell that it does not show.
function show() {
  if (!bench()) return;
  if (cell && !exists(cell)) cell = null;
  if (!cell && !backlog.length) field().blur();
  byId("cell-editor").hidden = !cell && document.activeElement !== field();
  if (!cell) return;
  spot = spotOf(cell, clicked);
  const problem = typed ? undefined : refusalAt(cell)?.problem;
  byId("cell-name").textContent = field().ariaLabel = nameOf(cell);
  byId("cell-problem").textContent = problem ?? (ended ? THE_END : "");
  field().ariaInvalid = Boolean(problem);
  if (spot) revealed = null;
  else if (!busy() && !player.previewing && revealed !== keyOf(cell)) edit({ do: "show" });
  if (typed || inText) position();
  else showValue();
}

session.addEventListener("sending", ({ detail: fields }) => {
  if (!cell || !["set", "show"].includes(fields.do) || fields.scene || spotOf(cell, clicked)) return;
  revealed = keyOf(cell);
  Object.assign(fields, { reveal: cell.tensor, reveal_index: cell.index.join() });
});

function commit(at, text) {
  const sent = { text };
  onTheWay.set(keyOf(at), sent);
  unflag(at);
  edit({ do: "set", ...targetOf(at) }, text).then((objection) => {
    if (onTheWay.get(keyOf(at)) !== sent) return;
    onTheWay.delete(keyOf(at));
    if (!objection) return;
    flag(at, text, objection.problem);
    show();
  });
}

// Sends what was typed, and opens the cell that `next` gives, or none.
function move(next) {
  const text = typed ? field().value : null;
  typed = inText = false;
  backlog.push(() => {
    if (text !== null && cell && !ended) commit(cell, text);
    cell = next(text !== null);
  });
  if (!reshaping()) catchUp();
  else if (document.activeElement === field()) field().select();
}

function catchUp() {
  for (const step of backlog.splice(0)) step();
  show();
}

function open(chosen, role = null) {
  player.pause();
  move(() => {
    [clicked, runStart, wrapped, ended, revealed] = [role, null, false, false, null];
    return chosen;
  });
  byId("cell-editor").hidden = false;
  field().focus({ preventScroll: true });
  field().select();
  field().scrollIntoView({ block: "nearest" });
}

// False if the tensor has no cells to type in.
export function openFirst(tensor) {
  const wanted = tensor ?? (state().layer > 0 && state().shapes.weights ? "weights" : "input");
  const start = endOf(wanted, 1, wanted === "weights" ? [player.cell[0]] : []);
  if (start) open(start);
  return Boolean(start);
}

function tab(direction) {
  const next = ended && direction < 0 ? cell : following(cell, direction);
  const sameTensor = next?.tensor === cell.tensor;
  wrapped = Boolean(next) && !(sameTensor && `${next.index.slice(0, -1)}` === `${cell.index.slice(0, -1)}`);
  runStart = wrapped ? null : (runStart ?? cell.index.at(-1));
  ended = !next && direction > 0;
  if (!sameTensor) clicked = null;
  return next ?? cell;
}

function enter(direction, wasTyped) {
  const [started, stays] = [runStart, wrapped && !wasTyped];
  if (!stays && !hasRows(cell)) return tab(direction);
  [runStart, wrapped] = [null, false];
  if (stays || ended) return cell;
  const next = beside(inColumn(cell, started ?? cell.index.at(-1)), direction, 0) ?? (started === null ? cell : beyondRows(cell, direction));
  ended = !next && direction > 0;
  return next ?? cell;
}

// A dense layer's weights are a vector, so only the stage knows what lies beside one on a map.
function arrow(down, across) {
  [runStart, wrapped, ended] = [null, false, false];
  return (spot?.grid.map ? spotAt(spot.grid, spot.row + down, spot.column + across)?.cell : beside(cell, down, across)) ?? cell;
}

const directionOf = ({ shiftKey }) => (shiftKey ? -1 : 1);

function goTo(next) {
  move((wasTyped) => cell && next(wasTyped));
  field().scrollIntoView({ block: "nearest" });
}

function tabKey(event) {
  // Past either end, Tab leaves the stage as it would any field.
  const leaves = cell && !typed && !reshaping() && !following(cell, directionOf(event));
  return (event.key === "Tab" ? !leaves : !inText) && goTo(() => tab(directionOf(event)));
}

function arrowKey({ key, shiftKey }) {
  const [down, across] = ARROWS[key];
  return !(across && (inText || shiftKey)) && goTo(() => arrow(down, across));
}

function editText() {
  inText = true;
  field().setSelectionRange(field().value.length, field().value.length);
}

function giveUp() {
  typed = false;
  if (cell) unflag(cell);
  field().blur();
}

const inCell = { within: "#cell", priority: 1 };
bindKeys(
  { keys: ["Enter", "F2"], does: "Type in the first cell", priority: 1, when: bench, act: ({ target }) => target === document.body && openFirst() },
  { ...inCell, keys: ["Tab", "Space"], does: "In a cell: the next one", act: tabKey },
  { ...inCell, keys: ["Enter"], does: "In a cell: the row below", act: (event) => goTo((wasTyped) => enter(directionOf(event), wasTyped)) },
  { ...inCell, keys: Object.keys(ARROWS), act: arrowKey },
  { ...inCell, keys: ["F2"], act: editText },
  { ...inCell, keys: ["Escape"], act: giveUp },
);

document.addEventListener("beforeinput", (event) => event.target === field() && ended && !backlog.length && event.preventDefault());

document.addEventListener("input", ({ target }) => {
  if (target !== field()) return;
  typed = true;
  show();
});

document.addEventListener("focusout", ({ target }) => {
  // Going to another window, say to copy a matrix, keeps the cell chosen.
  if (target === field() && document.activeElement !== target) move(() => null);
});

// A cell opens on the press, since a repaint may replace it before the release, and the cursor stays put.
// A heat map waits for the click, which also brings the magnifier there.
for (const type of ["mousedown", "click"]) {
  document.addEventListener(type, (event) => {
    if (event.target === field() && type === "mousedown") {
      [inText, ended] = [true, false];
      show();
    }
    if (type === "click" && event.target.matches("#refused button")) open(listedCell(event.target));
    const under = event.button === 0 && spotUnder(event);
    if (!under) return;
    if (!under.grid.heat) event.preventDefault();
    if (Boolean(under.grid.heat) === (type === "click")) open(under.cell, under.grid.role);
  }, true);
}

addEventListener("beforeunload", (event) => typed && event.preventDefault());
addEventListener("resize", show);
player.addEventListener("show", show);
session.addEventListener("shaped", catchUp);
session.addEventListener("settled", show);
