// This tab's part in a room, which outlasts its pages, and what a lecturer and a phone both do.
import { stored } from "../course/progress.js";
import { addressWith } from "../page/address.js";
import { persistentFetch, swapIn } from "../page/connection.js";
import { element } from "../page/dialog.js";
import { player } from "../stage/player.js";

// main.js looks for this.
const SEAT = "convlens.room";
const { body } = document;
export const { root } = body.dataset;

export const seat = stored(() => JSON.parse(sessionStorage[SEAT])) ?? {};
export const note = (fields) => stored(() => (sessionStorage[SEAT] = JSON.stringify(Object.assign(seat, fields))));

// Aborted when the tab leaves the room. Whatever belongs to the room hangs on its signal.
let sitting = new AbortController();
export const seated = () => sitting.signal;

export function leave() {
  sitting.abort();
  sitting = new AbortController();
  for (const field of Object.keys(seat)) delete seat[field];
  stored(() => sessionStorage.removeItem(SEAT));
}

export function sit(code, leads) {
  leave();
  Object.assign(seat, { code, leads });
  note({});
}

// Puts the room's bar above the page for as long as the tab is in the room.
export function showBar(role, ...children) {
  const bar = element("aside", { className: "room-bar", ariaLabel: "Room" }, ...children);
  body.prepend(bar);
  body.classList.add(role);
  seated().addEventListener("abort", () => {
    bar.remove();
    body.classList.remove(role);
  });
  return bar;
}

export const styled = Promise.all(
  ["practice", "room"].map((name) => {
    const { href } = new URL(`../../css/${name}.css`, import.meta.url);
    if ([...document.styleSheets].some((sheet) => sheet.href === href)) return null;
    return new Promise((done) => document.head.append(element("link", { rel: "stylesheet", href, onload: done, onerror: done })));
  }),
);

// Resolves to the response. A refusal rejects with its sentence and its status.
export async function post(path, fields = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) };
  const response = await persistentFetch(`${root}/api/v1/rooms${path}`, options);
  if (response.ok) return response;
  const { detail = "the server refused that" } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(`${detail[0].toUpperCase()}${detail.slice(1)}.`), { status: response.status });
}

export const pathOf = (address) => new URL(address, location.href).pathname.slice(root.length);
const sectionOf = (address) => pathOf(address).match(/^\/[^/]*\/?|/)[0];
export const isPoll = (address) => /^\/room\/\w+\/\d/.test(pathOf(address));

// The part of the site whose scripts and styles this document has, if its pages can be swapped for one another.
const swaps = document.querySelector("[data-stage], .asking, .poll, [data-room]") && ["/", "/course/", "/wiring", "/practice", "/room/"].includes(sectionOf(location.href));
const loaded = swaps ? sectionOf(location.href) : null;
export const swapsTo = (address) => Boolean(loaded) && (isPoll(address) || (sectionOf(address) === loaded && loaded !== "/room/"));

// A swap is quick, and keeps the wall in full screen. Loading another document never resolves.
export async function visit(address, history) {
  player.pause();
  if (!swapsTo(address)) return new Promise(() => location[history === "push" ? "assign" : "replace"](addressWith(address)));
  // With a source of its own it waits behind no other request. Their replies then find their target gone.
  await swapIn(addressWith(address), { source: document.documentElement, target: "#page", select: "#page", swap: "outerHTML show:none", [history]: "true" });
}
