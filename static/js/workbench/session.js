// Sends edits one at a time, each on top of the one before, and swaps in the page that comes back.
import { addressWith, painted, writeAddress } from "../page/address.js";
import { intercept, persistentFetch } from "../page/connection.js";
import { player } from "../stage/player.js";
import { spaceHeader } from "../stage/space.js";
import { Timeline } from "./undo.js";

export const byId = (id) => document.getElementById(id);
export const bench = () => byId("bench");
export const token = () => bench()?.dataset.token;
// The selected `layer`, the `shapes` of the tensors that can be typed, and the scene's `title`.
export const state = () => JSON.parse(bench().dataset.state);
export const timeline = new Timeline(token());
// Fires "edited" with the fields of an edit that was made, "shaped" when no waiting edit can change a shape,
// and "settled" when none is waiting at all. "sending" offers a request's fields, to add to.
export const session = new EventTarget();
const announce = (type, detail) => session.dispatchEvent(new CustomEvent(type, { detail }));

// Frames are fetched ahead only once the edits have paused for this long.
const REST_MS = 500;

let editedAt = -Infinity;
let queue = Promise.resolve();
let waiting = 0;
let waitingToReshape = 0;
// The cell of the selected layer, kept while a fault keeps that layer off the stage.
let wanted = null;

export const busy = () => waiting > 0;
export const reshaping = () => waitingToReshape > 0;

function here() {
  const { layer } = state();
  const { gradient, picture } = player.walk;
  if (layer === player.walk.layer) wanted = { layer, cell: player.cursor.cell.join(), gradient: gradient ?? undefined, picture: picture ?? undefined };
  return { scene: token(), layer, cell: undefined, gradient: undefined, picture: undefined, ...(wanted?.layer === layer && wanted) };
}

function address(path, fields) {
  const channel = new URL(player.walk.address, location.href).searchParams.get("channel") ?? undefined;
  const beat = player.cursor.beat === player.lastBeat ? undefined : player.cursor.beat;
  return addressWith(`${document.body.dataset.root}/workbench/${path}`, { ...here(), channel, beat, ...fields });
}

// A cell or a whole tensor as text, at full precision.
export const numbersAt = (target) => queue.then(() => fetchNumbers(target));

async function fetchNumbers(target) {
  const response = await persistentFetch(address("numbers", target), { headers: { Accept: "application/json" } });
  return response.ok ? response.text() : "";
}

// Resolves to the server's {problem} or {question, field, answers}, or to nothing if the page now shows the result.
async function send(fields, body) {
  const headers = { Accept: "application/json", ...spaceHeader() };
  const start = player.cursor.position;
  announce("sending", fields);
  // An edit only makes a new token from an old one, so it is safe to repeat.
  const response = await persistentFetch(address("edit", fields), { method: "POST", body, headers });
  if (!response.ok) {
    const { detail } = await response.json().catch(() => ({ detail: `the server answered ${response.status}` }));
    return { problem: `${detail[0].toUpperCase()}${detail.slice(1)}.` };
  }
  if (!response.headers.has("Convlens-Scene")) return response.json();
  const text = await response.text();
  const { walk, cursor: { position, beat } } = player;
  const scene = (bench().dataset.token = response.headers.get("Convlens-Scene"));
  editedAt = performance.now();
  if (response.headers.get("Content-Type") === "application/json") repaint(JSON.parse(text), scene);
  else await htmx.swap({ text, target: byId("page"), sourceElement: document.body, swap: "outerMorph" });
  const sameCells = player.walk.layer === walk.layer && `${player.walk.shape}` === `${walk.shape}`;
  if (sameCells && position !== start && !fields.reveal) player.go(position, Math.min(beat, player.lastBeat), { pointing: true });
  // The last edit has not settled until a reload would find it.
  if (waiting === 1) await painted();
  writeAddress();
}

function repaint({ walk, thumbnails }, scene) {
  for (const link of bench().querySelectorAll(".layers a, #walk a")) {
    link.setAttribute("href", link.getAttribute("href").replace(/scene=[^&]*/, `scene=${scene}`));
  }
  bench().querySelectorAll(".strip img").forEach((image, index) => {
    if (image.getAttribute("src") !== thumbnails[index]) image.src = thumbnails[index];
  });
  byId("note").textContent = "";
  player.mount(walk);
}

function enqueue(job, reshapes) {
  waiting++;
  if (reshapes) waitingToReshape++;
  player.pause();
  // On the body, since a swap gives the bench the server's classes back.
  const { classList } = document.body;
  classList.add("busy");
  const slow = setTimeout(() => classList.add("slow"), REST_MS);
  const result = queue.then(job).finally(() => {
    waiting--;
    if (reshapes && --waitingToReshape === 0) announce("shaped");
    clearTimeout(slow);
    classList.remove("slow");
    classList.toggle("busy", busy());
    if (!busy()) announce("settled");
  });
  queue = result.catch(() => {});
  return result;
}

export const edit = (fields, body = "") =>
  enqueue(async () => {
    const left = here();
    const objection = await send({ ...fields }, typeof body === "function" ? await body() : body);
    if (token() !== left.scene) timeline.record(fields.do, left, here());
    if (!objection) announce("edited", fields);
    return objection;
  }, !["set", "show"].includes(fields.do));

// The bias comes back with the numbers that it had when it was taken away.
export const restoreBias = () =>
  edit({ do: "bias" }, () => {
    const earlier = timeline.before("no_bias", state().layer);
    return earlier ? fetchNumbers({ ...earlier, tensor: "bias" }) : "";
  });

// `way` is "undo" or "redo". The cursor goes back to the layer of the edit, and otherwise stays put.
export const travel = (way) =>
  enqueue(async () => {
    const [left, target] = [here(), timeline.target(way)];
    if (!target) return;
    const objection = await send({ do: "show", ...target, ...(target.layer === left.layer && { ...left, scene: target.scene }) });
    if (!objection) timeline.travelled(way);
    return objection;
  }, true);

// Shows an edit's objection in the panel. True if there was none.
export async function report(result) {
  byId("problem").textContent = "";
  const objection = await result;
  if (objection?.problem) byId("problem").textContent = objection.problem;
  return !objection;
}

addEventListener("beforeunload", (event) => busy() && event.preventDefault());

// A link that is followed while edits are on their way would carry the scene without them.
document.addEventListener("click", (event) => {
  const link = busy() && event.target.closest("a[href]");
  if (!link) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  session.addEventListener("settled", () => (link.isConnected ? link : byId(link.id))?.click(), { once: true });
}, true);

// So would another layer, even by Back: it is always fetched for the latest scene.
intercept(async (url, options, next) => {
  if (options.purpose !== "page" || !bench() || !new URL(url, location.href).pathname.endsWith("/workbench")) return next(url, options);
  for (;;) {
    while (busy()) await queue;
    const scene = token();
    const current = new URL(url, location.href).searchParams.get("scene") === scene;
    const response = await next(current ? url : addressWith(url, { scene }), options);
    if (!busy() && scene === token()) return response;
  }
});

player.addEventListener("mount", () => {
  const named = new URLSearchParams(location.search).get("scene");
  if (bench() && !busy() && named && named !== token()) writeAddress();
});

// Frames fetched between two keystrokes would be thrown away, and would hold up the next edit.
intercept(async (url, options, next) => {
  if (options.purpose !== "frames") return next(url, options);
  const { walk, position } = player;
  const editing = () => busy() || document.activeElement.id === "cell" || performance.now() < editedAt + REST_MS;
  while (editing() && walk === player.walk && position === player.position && player.frame) {
    await new Promise((resume) => {
      setTimeout(resume, REST_MS);
      player.addEventListener("move", resume, { once: true, signal: AbortSignal.timeout(REST_MS) });
    });
  }
  return walk === player.walk ? next(url, options) : null;
});
