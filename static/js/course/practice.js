// Typing an answer, and what happens when a question or its marking arrives. The server marks.
import { bindKeys } from "../page/keys.js";
import { player } from "../stage/player.js";
import { forget, record, showProgress, stored } from "./progress.js";

const DRAFT = "convlens.practice.draft";
const HALF = 0.5;
const touch = matchMedia("(pointer: coarse)");
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const blanks = () => [...document.querySelectorAll(".blanks input")];

let shown;
let lastBlank;

// A long verdict may push the stage out of sight, so the replay waits until it is seen.
const replayInSight = new IntersectionObserver(
  (entries) => {
    if (!entries.some((entry) => entry.intersectionRatio >= HALF)) return;
    replayInSight.disconnect();
    const untouched = player.walk && player.position === player.walk.last && player.beat === player.lastBeat;
    if (untouched && !player.playing) player.play();
  },
  { threshold: HALF },
);

function arrive() {
  const page = document.querySelector(".practice");
  const isNew = page && page.id !== shown;
  shown = page?.id;
  if (isNew) {
    replayInSight.disconnect();
    scrollTo(0, 0);
    (page.dataset.outcome ? showMarking : showQuestion)(page.dataset);
  }
  document.querySelector(".blanks [aria-invalid]")?.focus({ preventScroll: document.body.matches(".embed") });
  showProgress();
}

function showQuestion({ question }) {
  const draft = stored(() => JSON.parse(sessionStorage.getItem(DRAFT)));
  if (draft?.question === question) blanks().forEach((blank, at) => (blank.value ||= draft.typed[at]));
  // A phone's keypad would cover the picture before it has been read.
  (touch.matches ? document.getElementById("prompt") : blanks()[0]).focus({ preventScroll: true });
}

function showMarking({ topic, seed, outcome, mistake }) {
  // A lecturer’s clicker reveals answers, which says nothing of their progress.
  if (document.body.matches(".present")) return;
  record(topic, { seed: Number(seed), right: outcome === "right", mistake: mistake || undefined });
  document.getElementById("verdict").focus({ preventScroll: true });
  const resumed = new URLSearchParams(location.search).has("cell");
  if (!calm.matches && !resumed) replayInSight.observe(document.getElementById("stage"));
}

function keepDraft() {
  const { question } = document.querySelector("[data-question]").dataset;
  stored(() => sessionStorage.setItem(DRAFT, JSON.stringify({ question, typed: blanks().map(({ value }) => value) })));
}

// In 8x10, what follows the x belongs in the second blank.
function spreadSize() {
  const [rows, columns] = blanks();
  const parts = rows.value.match(/^\s*(\d+)\s*[x×*]\s*(.*)$/i);
  if (!parts) return;
  [, rows.value, columns.value] = parts;
  columns.focus();
}

function changeSign() {
  const blank = blanks().includes(lastBlank) ? lastBlank : blanks()[0];
  const typed = blank.value.trim();
  blank.value = /^[-−]/.test(typed) ? typed.slice(1) : `−${typed}`;
  blank.focus();
  keepDraft();
}

// Clicking Print straight from a changed option must print the new sheets.
function printSheets() {
  if (!document.querySelector(".order.htmx-request")) return print();
  // The title, which heads the paper and names the file, changes last.
  document.addEventListener("htmx:finally:request", () => setTimeout(printSheets), { once: true });
}

function saveBank({ form, dataset }) {
  const order = [...new FormData(form)].filter(([name]) => name === "topic" || name === "variants");
  if (form.reportValidity()) location.assign(`${dataset.bank}&${new URLSearchParams(order)}`);
}

document.addEventListener("focusin", ({ target }) => target.matches(".blanks input") && (lastBlank = target));
document.addEventListener("input", ({ target }) => {
  if (target.matches(".size-form label:first-child input")) spreadSize();
  if (target.matches(".blanks input")) keepDraft();
});

bindKeys({
  keys: ["Enter"],
  does: "The next empty blank, or check the answer",
  within: ".blanks input",
  act({ target }) {
    const empty = blanks().find(({ value }) => !value);
    return target.value && empty ? empty.focus() : false;
  },
});

// No answer holds a p, and a question opens with its blank in focus.
bindKeys({ keys: ["p"], within: ".blanks input", when: () => document.getElementById("present"), act: () => document.getElementById("present").click() });

// The blank keeps the focus, and so the keypad stays open.
document.addEventListener("mousedown", (event) => event.target.closest("[data-minus]") && event.preventDefault());

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-minus]")) changeSign();
  else if (target.closest("[data-print]")) printSheets();
  else if (target.matches("[data-bank]")) saveBank(target);
  else if (target.closest("[data-forget]") && confirm("Forget all your answers in this browser?")) forget();
});

document.addEventListener("htmx:after:settle", arrive);
// Back can restore the list of topics as it was before the latest answers.
addEventListener("pageshow", showProgress);
arrive();
