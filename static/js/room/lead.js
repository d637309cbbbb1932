// The lecturer's tab: it tells the room where it is, and runs a question from the clicker.
// The key stays in the browser's storage and in the bodies of requests.
import { stored } from "../course/progress.js";
import { addressWith, cursorAddress, follow } from "../page/address.js";
import { notify } from "../page/connection.js";
import { closeDialog, element, fetchDialog, showDialog } from "../page/dialog.js";
import { player } from "../stage/player.js";
import { addActions, presenting } from "../stage/present.js";
import { leave, note, pathOf, post, root, seat, seated, showBar, sit, styled, visit } from "./seat.js";
import { listen } from "./stream.js";

// Kept for the browser, so that a room outlives a tab that is closed by mistake.
const OWN_ROOM = "convlens.ownRoom";
const REFUSAL_MS = 7000;
const WATCH_MS = 1000;
// Pages with no stage that are worth following to. A worksheet, say, holds its answers.
const SHOWN = ["/overview", "/why", "/counts", "/course", "/draw", "/train"];

const { body } = document;
const find = (selector) => document.querySelector(selector);
const leading = () => Boolean(seat.leads);
const steer = (action, fields) => post(`/${seat.code}/${action}`, { key: seat.key, ...fields });
const shareable = (address) => addressWith(address, { present: undefined });

let told, count;
// Requests go one at a time, so that a step which had to be repeated cannot overtake a question.
let turn = Promise.resolve();
let [telling, busy] = [false, false];

function inTurn(job) {
  turn = turn.then(job).catch(({ message, status }) => (status === 404 && message.startsWith("No room") ? end(message) : notify(message, REFUSAL_MS)));
}

// For what replaces the page. The clicker waits meanwhile, so that a double press does not skip the answers.
function act(job) {
  if (busy) return;
  busy = true;
  player.pause();
  inTurn(() => job().finally(() => (busy = false)).then(tell));
}

export function showRoom() {
  inTurn(async () => {
    await styled;
    try {
      if (!leading()) await openRoom();
    } catch ({ message }) {
      return showDialog(element("h2", { id: "dialog-title" }, "The room did not open"), element("p", {}, message));
    }
    fetchDialog(`${root}/room/${seat.code}/door`);
  });
}

async function openRoom() {
  let room = stored(() => JSON.parse(localStorage[OWN_ROOM]));
  if (!room || !(await post(`/${room.code}/tally`, { key: room.key }).catch(() => null))) room = await (await post("")).json();
  stored(() => (localStorage[OWN_ROOM] = JSON.stringify(room)));
  sit(room.code, true);
  Object.assign(seat, { key: room.key, passed: [] });
  note({});
  lead();
}

export function lead() {
  if (body.matches(".leading")) return;
  told = count = undefined;
  const phones = element("span");
  phones.dataset.count = "phones";
  showBar("leading", element("button", { className: "plain", onclick: showRoom }, "Room ", element("b", {}, seat.code)), phones);
  listen(`${root}/api/v1/rooms/${seat.code}/events?wall=1`, hear, seated());
  tell();
}

function hear(name, data) {
  if (name === "end") end("The room has closed.");
  if (name === "count") showCount((count = data));
}

function end(words) {
  if (!leading()) return;
  if (find(".poll")) visit(seat.onward ?? seat.back ?? `${root}/course`, "push");
  closeDialog();
  leave();
  notify(words, REFUSAL_MS);
}

function showCount() {
  if (!count) return;
  const current = count.question === Number(find(".poll")?.dataset.poll);
  for (const slot of document.querySelectorAll("[data-count]")) {
    if (current || slot.dataset.count === "phones") slot.textContent = count.words[slot.dataset.count];
  }
  if (current && find(".turnout")) Object.assign(find(".turnout progress"), { max: Math.max(1, count.phones, count.total), value: count.total });
}

// A lesson's or a practice question that is on the screen, with where the clicker leads before and after it.
function questionHere() {
  const { lesson, page } = find(".lesson:has(.answers)")?.dataset ?? {};
  if (lesson) return { id: `${lesson}/${page}`, subject: { lesson, page: Number(page) }, back: player.walk.before };
  const [, topic, seed] = find(".asking")?.dataset.question.match(/^(.*)-(\d+)$/) ?? [];
  const [back, onward] = [`${root}/practice?topic=${topic}&seed=${seed}`, find(".help a:last-of-type")?.href];
  return topic && { id: `${topic}-${seed}`, subject: { topic, seed: Number(seed) }, back, onward };
}

function placeHere() {
  const path = pathOf(location.href);
  // Its address holds the seed, and the next question's is one more.
  if (path === "/practice") return undefined;
  if (!player.walk) return SHOWN.includes(path) || find(".poll") || presenting() ? shareable(location.href) : undefined;
  if (!body.matches(".editing")) return cursorAddress({ present: undefined, ...(player.concealed && { beat: 0 }) });
  const walkthrough = element("a", { href: `${root}/` });
  follow(walkthrough);
  return walkthrough.getAttribute("href");
}

// Phones are not led to a page that holds the answer to a question: the question is asked instead.
function tell() {
  if (!leading() || busy || player.travelling) return;
  const question = questionHere();
  if (question && !seat.passed.includes(question.id)) {
    const { position, beat } = player.walk ? player.cursor : {};
    const atStart = !player.walk || position === player.walk.first;
    if (atStart && !beat) return presenting() ? ask(question) : undefined;
    if (atStart && beat < player.lastBeat) return;
    note({ passed: [...seat.passed, question.id] });
  }
  if (telling || [told, undefined].includes(placeHere())) return;
  telling = true;
  const address = placeHere();
  inTurn(async () => {
    await steer("place", { address: (told = address) }).finally(() => (telling = false));
    tell();
  });
}

function ask({ id, subject = {}, ...ways }) {
  act(async () => {
    // Noted first, so that a question which is refused is not asked for ever.
    if (id) note({ passed: [...seat.passed, id] });
    const { address } = await (await steer("ask", subject)).json();
    if ("back" in ways) note({ onward: undefined, ...ways, asking: id });
    player.concealed = false;
    await visit((told = address), "push");
  });
}

// A question that is asked from another goes back to where the first one came from.
function ways() {
  const here = player.walk ? cursorAddress() : location.href;
  return find(".poll") ? {} : { back: here, onward: here };
}

// The cell on the stage if its result is still to come, and otherwise the next.
function askCell() {
  const { walk, position, shownBeat, lastBeat } = player;
  const query = new URL(walk?.address ?? location.href, location.href).searchParams;
  const scene = find("[data-scene]")?.dataset.scene ?? query.get("scene");
  if (!walk || !scene || walk.picture || walk.gradient) return notify("Go to a step of a convolution to ask for its cell.", REFUSAL_MS);
  const cells = walk.shape.reduce((product, size) => product * size);
  const cell = player.cellAt(shownBeat === lastBeat && position + 1 < cells ? position + 1 : position);
  ask({ subject: { scene, layer: walk.layer, cell }, ...ways(), onward: cursorAddress({ cell, beat: undefined }) });
}

const go = (address) => act(() => visit(address ?? `${root}/course`, "push"));

// The question, its results, the working, and on. False leaves the click to the stage.
function click(direction) {
  if (!leading()) return false;
  if (busy) return true;
  const { poll } = find(".poll")?.dataset ?? {};
  if (!poll) return false;
  if (find(".poll-open") && direction > 0) {
    act(async () => visit((told = (await (await steer("reveal", { question: Number(poll) })).json()).address), "push"));
  } else if (find(".poll-open")) {
    // Coming forward to a lesson's question again asks it again.
    if (!pathOf(seat.back ?? "").startsWith("/practice")) note({ passed: seat.passed.filter((id) => id !== seat.asking) });
    go(seat.back);
  } else if (find(".poll-results")) {
    if (direction > 0) go(find("#working").href);
    else ask({});
  } else {
    const { walk, position, beat, lastBeat } = player;
    if (direction > 0 ? position < walk.last || beat < lastBeat : position > walk.first || beat > 0) return false;
    go(direction > 0 ? seat.onward : `${root}/room/${seat.code}/${poll}/results`);
  }
  return true;
}

async function download() {
  const href = URL.createObjectURL(await (await steer("counts")).blob());
  element("a", { href, download: `room-${seat.code}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), REFUSAL_MS);
}

async function closeRoom() {
  await steer("close");
  stored(() => localStorage.removeItem(OWN_ROOM));
  end("The room has closed.");
}

const askAgain = () => (find(".poll") ? ask({}) : false);
const BUTTONS = {
  on: () => click(1),
  again: askAgain,
  cell: askCell,
  practice: ({ value }) => ask({ subject: { topic: value }, ...ways() }),
  counts: () => inTurn(download),
  close: () => confirm("Close the room, and delete its answers?") && inTurn(closeRoom),
};

document.addEventListener("click", (event) => {
  const button = leading() && event.target.closest("[data-lead]");
  if (!button) return;
  event.preventDefault();
  if (["cell", "practice"].includes(button.dataset.lead)) closeDialog();
  BUTTONS[button.dataset.lead](button);
});

const inRoom = () => presenting() && leading();
addActions(
  { keys: ["c"], does: "Ask the room for this cell, or the next if its result shows", when: inRoom, act: askCell },
  { keys: ["r"], does: "Ask the room again", when: inRoom, act: askAgain },
);
body.addEventListener("clicker", (event) => click(event.detail) && event.preventDefault());
body.addEventListener("mode", tell);
player.addEventListener("show", () => queueMicrotask(tell));
document.addEventListener("htmx:after:settle", showCount);
// A page with no stage, such as a training run, changes its address without a word.
setInterval(() => player.walk || tell(), WATCH_MS);
// By then the address is the new page's.
document.addEventListener("htmx:finally:request", () => setTimeout(tell));
