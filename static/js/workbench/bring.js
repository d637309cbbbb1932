// Pasted text and dropped or chosen files: matrices, photos and scenes.
import { bindKeys } from "../page/keys.js";
import { dropTyping, pasteTarget } from "./cell.js";
import { dropTarget } from "./grids.js";
import { bench, byId, edit, numbersAt, report } from "./session.js";

const PREVIEW_SIDE = 480;

// The file that an open dialog is about.
let file = null;
// The cell at which a paste was refused, and where it goes once it is corrected.
let refusedAt = null;

const isScene = (text) => /^\s*\{\s*["'a-z}]/i.test(text);
const showProblem = (dialog, problem = "") => (dialog.querySelector(".problem").textContent = problem);

async function answer(dialog, result) {
  const objection = await result;
  showProblem(dialog, objection?.problem);
  if (!objection) dialog.close();
}

// Resolves to the answer, or to "" if the dialog is closed without one.
function ask({ question, answers }) {
  const dialog = byId("question-dialog");
  const buttons = Object.entries(answers).map(([textContent, value]) => Object.assign(document.createElement("button"), { textContent, value }));
  byId("question").textContent = question;
  byId("question-answers").replaceChildren(...buttons);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((done) => dialog.addEventListener("close", () => done(dialog.returnValue), { once: true }));
}

async function paste(target, content) {
  const objection = await edit({ do: "paste", ...target }, content);
  const given = objection?.question && (await ask(objection));
  return given ? paste({ ...target, [objection.field]: given }, content) : objection;
}

// With a `tensor` alone, the dialog starts from the numbers that are there now.
export async function openNumbers({ tensor, text, given = null, problem, place = null }) {
  const [dialog, box] = [byId("numbers-dialog"), byId("numbers")];
  [file, refusedAt] = [given, place];
  box.hidden = Boolean(file);
  box.value = text ?? "";
  byId("numbers-file").textContent = file?.name ?? "";
  const uses = tensor ? [tensor] : ["input", byId("weights-size-0") && "weights"];
  for (const button of dialog.querySelectorAll("[data-use]")) {
    button.hidden = !uses.includes(button.dataset.use);
    button.classList.toggle("primary", button.dataset.use === uses[0]);
  }
  showProblem(dialog, problem);
  dialog.showModal();
  if (text !== undefined || file) return dialog.querySelector(".primary").focus();
  const now = await numbersAt({ tensor });
  if (box.value) return;
  box.value = now;
  box.setSelectionRange(0, now.length, "backward");
  box.scrollTo(0, 0);
}

async function openPhoto(given) {
  const [dialog, canvas] = [byId("photo-dialog"), byId("photo-preview")];
  file = given;
  showProblem(dialog);
  // A model shrinks the photo to its own size, so it is best given the largest.
  if ("model" in bench().dataset) byId("photo-form").elements.size.selectedIndex = byId("photo-form").elements.size.length - 1;
  // What the browser cannot draw is still the server's to judge.
  const picture = await createImageBitmap(file).catch(() => null);
  canvas.hidden = !picture;
  if (picture) {
    const scale = PREVIEW_SIDE / Math.max(picture.width, picture.height);
    Object.assign(canvas, { width: picture.width * scale, height: picture.height * scale });
    canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
    picture.close();
  }
  dialog.showModal();
}

const openScene = (content) => report(edit({ do: "open" }, content));

async function takeFile(given, place) {
  if (given.type.startsWith("image/") || /\.heic$/i.test(given.name)) return openPhoto(given);
  if (isScene(await given.slice(0, 200).text())) return openScene(given);
  if (!place) return openNumbers({ given });
  return report(paste(place, given));
}

async function takeText(text, place) {
  if (isScene(text)) return openScene(text);
  if (!place) return openNumbers({ text });
  byId("problem").textContent = "";
  const { problem } = (await paste(place, text)) ?? {};
  if (!problem) return;
  if (place.tensor === "bias") byId("problem").textContent = problem;
  else openNumbers({ tensor: place.tensor, text, problem, place });
}

// A spreadsheet copies its cells both as text and as a picture, and the text is what is meant.
function take(data, place, { textFirst }) {
  const [text, [given]] = [data.getData("text/plain"), data.files];
  if (given && !(textFirst && /\d/.test(text) && text.trim() !== given.name)) takeFile(given, place);
  else if (text.trim()) takeText(text, place);
}

document.addEventListener("paste", (event) => {
  const inCell = event.target.id === "cell";
  if (!bench() || (!inCell && event.target.closest("input, textarea, dialog"))) return;
  const { clipboardData } = event;
  // A lone number goes into the field, as if it were typed.
  if (inCell && !clipboardData.files.length && /^\s*[-−+]?[\d./eE-]+\s*$/.test(clipboardData.getData("text/plain"))) return;
  event.preventDefault();
  const place = inCell ? pasteTarget() : null;
  if (inCell) dropTyping();
  take(clipboardData, place, { textFirst: true });
});

const droppable = ({ target, dataTransfer }) => bench() && (dataTransfer.types.includes("Files") || !target.closest("input, textarea"));

document.addEventListener("dragover", (event) => {
  if (!droppable(event)) return;
  event.preventDefault();
  bench().classList.add("dropping");
});
document.addEventListener("dragleave", (event) => event.relatedTarget || bench()?.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  if (!droppable(event)) return;
  event.preventDefault();
  bench().classList.remove("dropping");
  document.querySelector("dialog[open]")?.close();
  const card = event.target.closest("#input-card") && { tensor: "input" };
  take(event.dataTransfer, card ?? dropTarget(event), { textFirst: false });
});

document.addEventListener("click", ({ target }) => {
  const { choose, use } = target.closest("[data-choose], [data-use]")?.dataset ?? {};
  if (choose) Object.assign(byId("file"), { accept: choose, value: "" }).click();
  if (use) answer(byId("numbers-dialog"), paste({ tensor: use, ...refusedAt }, file ?? byId("numbers").value));
});

bindKeys({ keys: ["Mod+Enter"], within: "#numbers", priority: 1, act: () => byId("numbers-dialog").querySelector(".primary").click() });

document.addEventListener("change", ({ target }) => target.id === "file" && target.files[0] && takeFile(target.files[0]));

document.addEventListener("submit", (event) => {
  if (event.target.id !== "photo-form") return;
  event.preventDefault();
  answer(byId("photo-dialog"), edit({ do: "photo", ...Object.fromEntries(new FormData(event.target)) }, file));
});
