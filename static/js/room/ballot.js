// A phone's answer, and its marking after the reveal. Typing in the blanks works as it does in practice.
import "../course/practice.js";
import { stored } from "../course/progress.js";
import { element } from "../page/dialog.js";
import { post } from "./seat.js";

const VOTER = "convlens.voter";
// Kept for the browser, not the tab, so that a phone has one answer. Plain HTTP has no randomUUID.
const fresh = crypto.getRandomValues(new Uint32Array(4)).join("-");
const voter = stored(() => (localStorage[VOTER] ??= fresh)) ?? fresh;

// In turn, so that an earlier answer cannot overtake a later one.
let sending = Promise.resolve();

function exchange(page, action, fields, show) {
  const { room, poll } = page.dataset;
  sending = sending
    .then(() => post(`/${room}/${action}`, { voter, question: Number(poll), ...fields }))
    .then(async (response) => show(page, await response.json()))
    .catch(({ message }) => say(page, "wrong", "", message));
}

function say(page, tone, heading, words = "") {
  const own = page.querySelector("#own");
  own.className = `own follower ${tone}`;
  own.replaceChildren(element("b", {}, heading), " ", words);
}

function showSent(page, { answer }) {
  if (answer === null) return;
  say(page, "sent", `You answered ${answer}.`, "You can change it until the reveal.");
  for (const choice of page.querySelectorAll(".poll-choices button")) choice.setAttribute("aria-pressed", answer.startsWith(`${choice.value}:`));
}

function showMarking(page, { answer, right, message }) {
  if (answer === null) say(page, "none", "You did not answer this one.");
  else if (right) say(page, "right", "Right.", `You answered ${answer}.`);
  else say(page, "wrong", "Not quite.", message || `You answered ${answer}.`);
}

export function fillIn(page) {
  if (!page.querySelector("#own")) return;
  scrollTo(0, 0);
  page.querySelector("h1").focus({ preventScroll: true });
  exchange(page, "own", {}, page.querySelector(".ballot") ? showSent : showMarking);
}

document.addEventListener("submit", (event) => {
  const { target, submitter } = event;
  if (!target.matches(".following .ballot")) return;
  const page = target.closest(".poll");
  say(page, "sent", "", "Sending…");
  // Puts the keypad away, which would cover the reply.
  if (matchMedia("(pointer: coarse)").matches) target.querySelector("input:focus")?.blur();
  exchange(page, "answer", { answer: submitter?.value || new FormData(target).getAll("answer") }, showSent);
});
