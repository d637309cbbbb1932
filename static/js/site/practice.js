// Practice with no server. Each verdict was written beforehand, with the ranges of answers that get it.
import { stored } from "../course/progress.js";
import { element } from "../page/dialog.js";
import { player } from "../stage/player.js";

const PLACE = "convlens.site.question.";
const form = document.querySelector("form.answer");
const marked = document.querySelector(".marked");

// 67% is 67e-2, a count may have separators, and a side may be given as 8×8. NaN if it is no number.
function read(typed, blanks) {
  let text = typed.trim().replace(/^[−–]/, "-").replace(/\s*%$/, "e-2");
  if (blanks.matches(".count-form")) text = text.replace(/(\d)[,. ](?=\d{3}\b)/g, "$1");
  if (blanks.matches(".side-form")) text = text.replace(/^(\d+)\s*[x×*]\s*\1$/i, "$1");
  text = text.replace(",", ".");
  return /^[-+]?(\d+\.?\d*|\.\d+)(e-2)?$/.test(text) ? Number(text) : NaN;
}

function check(event) {
  event.preventDefault();
  const inputs = [...form.querySelectorAll(".blanks input")];
  const numbers = inputs.map((input) => read(input.value, input.closest(".blanks")));
  const unread = inputs[numbers.findIndex(Number.isNaN)];
  if (!unread) return location.assign(`${form.action}?${new URLSearchParams(numbers.map((number) => ["answer", number]))}`);
  form.querySelector(".problem")?.remove();
  const problem = element("p", { className: "problem" }, "Type a number in each blank, such as −3 or 0.5.");
  problem.setAttribute("role", "alert");
  form.append(problem);
  unread.focus();
}

function showVerdict(answers) {
  const holds = ([low, high], blank) => low < answers[blank] && answers[blank] < high;
  const verdict = [...marked.querySelectorAll("[data-ranges]")].find(({ dataset }) => JSON.parse(dataset.ranges).every(holds));
  const shown = document.getElementById("verdict");
  shown.replaceChildren(verdict.content);
  if (verdict.dataset.ranges === "[]") shown.querySelector("b").after(` ${answers.join(", ").replaceAll("-", "−")}`);
  shown.parentElement.classList.replace("shown", verdict.dataset.outcome);
  Object.assign(marked.dataset, { outcome: verdict.dataset.outcome, mistake: verdict.dataset.mistake });
}

// The list of topics leads on from the last question that was marked.
const seriesOf = (address) => PLACE + new URL(address).pathname.split("/").at(-1).replace(/-\d+(-marked)?\.html$/, "");

const start = () => import("course/practice.js");

if (marked) {
  const answers = new URLSearchParams(location.search).getAll("answer");
  if (answers.length) showVerdict(answers);
  const following = marked.querySelector(".practice-actions .primary").getAttribute("href");
  stored(() => localStorage.setItem(seriesOf(location), following === "index.html" ? "" : following));
  // The replay starts once its frames are unpacked.
  player.addEventListener("mount", start, { once: true });
} else {
  form?.addEventListener("submit", check);
  start();
}

addEventListener("click", ({ target }) => {
  const link = target.closest(".practice-topics a");
  const next = link && stored(() => localStorage.getItem(seriesOf(link.href)));
  if (next) link.href = next;
});
