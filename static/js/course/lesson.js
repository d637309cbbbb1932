// A lesson page: Back and Next move one beat, and an answer is marked before the stage reveals it.
import { moving } from "../stage/controls.js";
import { bindKeys } from "../page/keys.js";
import { player } from "../stage/player.js";

const byId = (id) => document.getElementById(id);
const answers = () => document.querySelector(".answers");
const inLesson = () => player.walk && document.querySelector(".lesson");

function answer(choice) {
  const right = choice.dataset.choice === "right";
  choice.classList.toggle("tried", !right);
  byId("verdict").textContent = right ? "Right!" : `Not “${choice.textContent}”. Try again`;
  if (right) player.go(player.walk.first);
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-beat-step], [data-choice]");
  if (!control || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  player.pause();
  if (control.dataset.choice) return answer(control);
  const direction = Number(control.dataset.beatStep);
  if (!player.stepBeat(direction) && direction > 0) byId("then")?.click();
});

const turnPage = (sibling) => player.open(document.querySelector(".pages [aria-current]")?.[sibling]?.getAttribute("href"));

// A whole landing, but never past a result that is still to come, nor back past the page's opening.
function stepLanding(direction) {
  const { walk, position, beat, lastBeat } = player;
  if (direction > 0 && beat < lastBeat) player.go(position);
  else if (direction < 0 && position === walk.first && beat > walk.firstBeat) player.go(position, walk.firstBeat);
  else player.step(direction);
}

// A page with a mistake has no stage to step on, so the same keys follow its links.
function leavingMistake(keys, does, rel) {
  const link = () => document.querySelector(`.mistake [rel=${rel}]`);
  return { keys, does, when: link, repeats: false, act: () => link().click() };
}

const ownKey = { when: inLesson, priority: 1 };
bindKeys(
  moving(["ArrowRight"], "The next position", () => stepLanding(1), ownKey),
  moving(["ArrowLeft"], "The position before", () => stepLanding(-1), ownKey),
  moving(["PageDown", "Shift+ArrowRight"], "One step on", () => player.stepBeat(1), ownKey),
  moving(["PageUp", "Shift+ArrowLeft"], "One step back", () => player.stepBeat(-1), ownKey),
  moving(["]"], "The next page", () => turnPage("nextElementSibling"), ownKey),
  moving(["["], "The page before", () => turnPage("previousElementSibling"), ownKey),
  leavingMistake(["PageDown", "ArrowRight", "ArrowDown", "]"], "Go on", "next"),
  leavingMistake(["PageUp", "ArrowLeft", "ArrowUp", "["], "The page before", "prev"),
);

function show() {
  if (!inLesson()) return;
  const { walk, position, beat, lastBeat } = player;
  const atEnd = position === walk.last && beat === lastBeat;
  byId("back").setAttribute("aria-disabled", position === walk.first && beat === walk.firstBeat && !walk.before);
  byId("onward").setAttribute("aria-disabled", atEnd && !walk.after && !byId("then"));
  if (answers()) {
    const revealed = player.shownBeat === lastBeat;
    answers().hidden = position !== walk.first;
    answers().classList.toggle("revealed", revealed);
    if (revealed !== (byId("verdict").textContent === "Right!")) byId("verdict").textContent = revealed ? "Answer" : "Your answer";
  }
  remember(atEnd && !player.previewing);
}

// The lesson that the reader is part of the way through. Backing into another's end does not finish that one.
let underWay;

// Where the reader is, and which lessons they finished, for the course's index.
function remember(atEnd) {
  const { lesson, page, pages } = inLesson().dataset;
  if (!lesson || document.body.matches(".embed")) return;
  const ends = atEnd && page === pages && !document.querySelector(".picks [aria-current] + a");
  if (!ends) underWay = lesson;
  const finished = ends && (underWay === lesson || (pages === "1" && player.lastBeat === 0));
  const notes = { "course.place": `${lesson}/${page}`, ...(finished && { [`course.done.${lesson}`]: "1" }) };
  try {
    for (const [key, value] of Object.entries(notes)) if (localStorage[key] !== value) localStorage[key] = value;
  } catch {
    // A browser that keeps nothing still gets the lesson.
  }
}

player.addEventListener("show", show);
player.addEventListener("mount", () => inLesson() && player.beat === 0 && scrollTo(0, 0));
show();
