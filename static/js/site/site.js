// The static site, where each lesson, example and question is a file. Projector mode travels between them in the address.
import "../page/menu.js";
import "../stage/controls.js";
import { mount } from "../course/course-progress.js";
import { showKeys } from "../page/keys.js";
import { player } from "../stage/player.js";
import { presenting, setMode, tools } from "../stage/present.js";

const { body } = document;
const present = document.getElementById("present");
const course = document.querySelector(".course");
const inFile = player.host;

function inMode(address) {
  const url = new URL(address, location);
  if (presenting()) url.searchParams.set("present", 1);
  else url.searchParams.delete("present");
  return url;
}

player.host = { ...inFile, open: (address, beat) => (address.startsWith("#") ? inFile.open(address, beat) : location.assign(inMode(address))) };
addEventListener("click", ({ target }) => {
  const link = target.closest("main a[href*='.html']");
  if (link && presenting()) link.href = inMode(link.href);
});
// Back can restore a page as it was left: on its way to another.
addEventListener("pageshow", ({ persisted }) => persisted && player.stay());

document.getElementById("show-keys").onclick = showKeys;
if (course) mount(course, (lesson, page) => `${lesson}#page=${page}`);
if (present) {
  body.append(tools);
  present.onclick = () => setMode(true);
  body.addEventListener("mode", () => history.replaceState(null, "", inMode(location)));
  body.classList.toggle("present", new URLSearchParams(location.search).has("present"));
}
