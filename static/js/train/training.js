// Plays a training. Each step is one short request, so the server's work ends when this page does.
import { addressWith } from "../page/address.js";
import { persistentFetch } from "../page/connection.js";
import { bindKeys } from "../page/keys.js";
import { measure } from "../stage/space.js";

// Safari allows 100 history changes in 30 seconds.
const ADDRESS_MS = 400;
// A key that is held down runs no further ahead than this.
const MOST_WAITING = 4;

export function mount(page) {
  const [plan, board, commentary, refusal, button, scrubber, place] = [
    "plan", "board", "commentary", "refusal", "train-play", "train-step", "train-place",
  ].map((id) => document.getElementById(id));
  const fields = () => Object.fromEntries(new FormData(plan));
  let shown = JSON.parse(page.dataset.shown);
  // The fields as they were last confirmed, so that half-typed ones are never sent.
  let chosen = fields();
  // Each takes the step on show to the next that is wanted.
  let moves = [];
  let playing = false;
  let busy = false;
  let nextFrame;
  let addressTimer;

  // One request runs at a time, and Play asks for no step before the last has come.
  async function go(move, { replaces = true } = {}) {
    moves = replaces ? [move] : [...moves.slice(-MOST_WAITING), move];
    clearTimeout(nextFrame);
    if (busy) return;
    busy = true;
    page.setAttribute("aria-busy", "true");
    let started;
    while (moves.length) {
      started = performance.now();
      const query = { ...chosen, step: moves.shift()(shown) };
      const address = `${plan.action}/step?${new URLSearchParams({ ...query, space: measure(board).join("x") })}`;
      const response = await persistentFetch(address, { headers: { Accept: "application/json" } });
      const reply = await response.json();
      refusal.hidden = response.ok;
      if (response.ok) show(reply, query);
      else refuse(reply.detail);
    }
    busy = false;
    page.removeAttribute("aria-busy");
    scrubber.value = shown.step;
    if (shown.next === shown.step) play(false);
    if (playing) nextFrame = setTimeout(go, started + shown.wait - performance.now(), ({ next }) => next);
  }

  function show(reply, query) {
    shown = reply;
    board.innerHTML = reply.picture;
    commentary.textContent = reply.sentence;
    commentary.classList.toggle("troubled", reply.troubled);
    place.textContent = reply.place;
    scrubber.max = reply.steps;
    scrubber.setAttribute("aria-valuetext", reply.place);
    reply.address = `${plan.action}?${new URLSearchParams({ ...query, step: reply.step })}`;
    addressTimer ??= setTimeout(writeAddress, ADDRESS_MS);
  }

  function refuse(detail) {
    refusal.textContent = detail;
    play(false);
  }

  function writeAddress() {
    addressTimer = clearTimeout(addressTimer);
    history.replaceState(history.state, "", addressWith(shown.address ?? location.href));
  }

  function play(on) {
    playing = on;
    clearTimeout(nextFrame);
    button.textContent = on ? "Pause" : shown.next === shown.step ? "Replay" : "Play";
    // A screen reader cannot keep up with play.
    commentary.setAttribute("aria-live", on ? "off" : "polite");
  }

  function toggle() {
    play(!playing);
    if (playing) go(({ step, next }) => (next === step ? 0 : next));
  }

  // A move by hand, after which the button says what it would do from there.
  async function move(to, options) {
    play(false);
    await go(to, options);
    if (!playing) play(false);
  }

  const back = () => move(({ previous }) => previous, { replaces: false });
  const on = () => move(({ next }) => next, { replaces: false });
  const redraw = () => moves.length || go(({ step }) => step);

  // Another rate or seed is another training, which starts from its beginning.
  function confirm() {
    if (!plan.reportValidity()) return;
    const before = chosen;
    chosen = fields();
    if (before.rate === chosen.rate && before.seed === chosen.seed) redraw();
    else if (playing) go(() => 0);
    else move(() => 0);
  }

  button.addEventListener("click", toggle);
  document.getElementById("train-back").addEventListener("click", back);
  document.getElementById("train-on").addEventListener("click", on);
  scrubber.addEventListener("input", () => {
    const step = scrubber.value;
    move(() => step);
  });
  plan.addEventListener("change", confirm);
  plan.addEventListener("submit", (event) => {
    if (!event.submitter?.name) return event.preventDefault(), confirm();
    play(false);
    writeAddress();
  });
  // Play redraws the board between a press and its release, so there may be no click.
  board.addEventListener("pointerdown", ({ target }) => {
    const sample = target.closest("[data-sample]")?.dataset.sample;
    if (!sample) return;
    plan.elements.example.value = sample === plan.elements.example.value ? "next" : sample;
    confirm();
  });
  document.addEventListener("visibilitychange", () => document.hidden && play(false));
  document.body.addEventListener("mode", writeAddress);
  document.body.addEventListener("clicker", (event) => {
    event.preventDefault();
    if (event.detail > 0) on();
    else back();
  });
  new ResizeObserver(redraw).observe(board, { box: "border-box" });
  play(false);

  const keys = [
    { keys: ["Space"], does: "Play or pause", repeats: false, when: () => !document.activeElement.matches("button, summary"), act: toggle },
    { keys: ["ArrowRight", "PageDown"], does: "Step on", act: on },
    { keys: ["ArrowLeft", "PageUp"], does: "Step back", act: back },
    { keys: ["Home"], does: "Before any step", act: () => move(() => 0) },
    { keys: ["End"], does: "The last step", act: () => move(({ steps }) => steps) },
  ];
  bindKeys(...keys.map((binding) => ({ ...binding, priority: 1 })));
}
