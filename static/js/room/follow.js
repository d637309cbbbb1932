// A phone goes where the lecturer goes, until its owner moves it.
import { addressWith, cursorAddress } from "../page/address.js";
import { intercept, notify } from "../page/connection.js";
import { element } from "../page/dialog.js";
import { bindKeys } from "../page/keys.js";
import { player } from "../stage/player.js";
import { isPoll, leave, note, pathOf, root, seat, seated, showBar, swapsTo, visit } from "./seat.js";
import { listen } from "./stream.js";

const here = () => (player.walk ? cursorAddress() : addressWith(location.href));
const following = () => seat.code && !seat.leads && !seat.away;

// The lecturer's address, the last one that was acted on, and where that led.
let wanted, reached, arrived;
let moving = false;
// Whether the student has done anything since. The stage also moves by itself, when it is laid out again.
let touched = false;

const status = element("span", { role: "status" });
const back = element("button", { className: "primary", onclick: comeBack });
const out = element("button", { className: "plain", onclick: leave }, "Leave");

export function follow() {
  if (document.body.matches(".following")) return;
  const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
  const stays = !seat.arrived || seat.heading || reloaded || seat.arrived === here();
  // A page that the lecturer's address led to is not loaded again, even if it redirected.
  reached = seat.heading ?? (player.walk ? undefined : seat.reached);
  note({ away: seat.away || !stays, heading: undefined, ...(stays && { arrived: (arrived = here()), reached }) });
  showBar("following", status, back, out);
  showState();
  listen(`${root}/api/v1/rooms/${seat.code}/events`, hear, seated());
}

function hear(name, data) {
  if (name === "end") {
    leave();
    notify("The room has closed. You can carry on by yourself.", 8000);
  } else if (name === "place") {
    wanted = data.address;
    if (touched && !moving && (player.travelling || here() !== arrived)) note({ away: true });
    showState();
    catchUp();
  }
}

function showState() {
  const asking = Boolean(wanted) && isPoll(wanted) && /\d$/.test(wanted);
  status.textContent = `${seat.away ? "Room" : "Following room"} ${seat.code}`;
  back.textContent = asking ? "Answer the question" : "Back to the lecturer";
  back.classList.toggle("asking-now", asking);
  back.hidden = !seat.away;
}

function comeBack() {
  reached = undefined;
  note({ away: false });
  showState();
  catchUp();
}

// Steps that arrive while a page is on its way are skipped, all but the last.
async function catchUp() {
  if (moving || !wanted) return;
  moving = true;
  try {
    while (following() && reached !== wanted) {
      touched = false;
      await show((reached = wanted));
      note({ reached, arrived: (arrived = here()) });
    }
  } finally {
    moving = false;
  }
}

async function show(address) {
  if (step(address) || here() === addressWith(address)) return;
  if (!swapsTo(address)) note({ heading: address });
  // The next layer may have been fetched ahead, under this address.
  const { after } = player.walk ?? {};
  await visit(after && isSameWalk(after, address) ? addressWith(after, { beat: 0 }) : address, "replace");
  step(address);
  const title = pathOf(address) === "/" && document.querySelector("#page > h1");
  if (title) document.querySelector(".scene-title span").textContent = title.textContent;
}

function isSameWalk(...addresses) {
  const [one, other] = addresses.map((address) => new URL(addressWith(address, { cell: undefined, beat: undefined }), location.href));
  for (const { searchParams } of [one, other]) searchParams.sort();
  return one.href === other.href;
}

// Within the walk that is on the stage, only the cursor moves.
function step(address) {
  const { walk } = player;
  const query = new URL(address, location.href).searchParams;
  if (!walk || !query.has("cell") || !isSameWalk(walk.address, address)) return false;
  const position = query.get("cell").split(",").reduce((before, index, axis) => before * walk.shape[axis] + Number(index), 0);
  const beat = Number(query.get("beat") ?? player.lastBeat);
  if (!(position >= walk.first && position <= walk.last && beat >= 0)) return false;
  player.pause();
  player.go(position, Math.min(beat, player.lastBeat));
  return true;
}

function checkPlace() {
  if (moving || !following() || !arrived || here() === arrived) return;
  if (touched || !wanted) {
    note({ away: true });
    showState();
  } else if (player.walk && isSameWalk(player.walk.address, wanted)) comeBack();
}

function touch() {
  touched = true;
  return false;
}

for (const type of ["pointerdown", "click", "input"]) document.addEventListener(type, ({ target }) => target.closest(".room-bar") || touch(), true);
bindKeys({ keys: ["*"], within: "*", priority: 9, act: touch });
addEventListener("popstate", touch);
// A page that Back restores is not where the lecturer is.
addEventListener("pageshow", ({ persisted }) => persisted && seat.code && location.reload());
player.addEventListener("move", checkPlace);
document.addEventListener("htmx:finally:request", () => setTimeout(checkPlace));

intercept((url, options, next) => {
  if (!following() || !["page", "frames", "ahead"].includes(options.purpose)) return next(url, options);
  // A lesson's page holds the answer to its question, so it is fetched ahead only if it is known to have none.
  const plainPages = [...document.querySelectorAll(".pages a:not([data-asks])")].map(({ href }) => pathOf(href));
  if (options.purpose === "ahead" && pathOf(url).startsWith("/course/") && !plainPages.includes(pathOf(url))) return null;
  return next(url, { ...options, headers: { ...options.headers, "Convlens-Following": "1" } });
});
