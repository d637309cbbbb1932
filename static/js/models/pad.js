// The drawing pad. It sends its ink as it is drawn, and shows the network's reading as soon as one comes back.
import { notify, persistentFetch } from "../page/connection.js";
import { mount as mountOverview } from "../inspect/overview.js";

// As a share of the pad. A digit that fills it then has strokes about as thick as MNIST's.
const PEN = 0.085;

export function mount(easel) {
  const [canvas, given] = [easel.querySelector("canvas"), easel.querySelector(".pad img")];
  const pen = canvas.getContext("2d");
  const side = Number(easel.dataset.inkSide);
  const small = new OffscreenCanvas(side, side).getContext("2d", { willReadFrequently: true });
  // The address of the sample on the pad, if one is.
  let sampled = new URLSearchParams(location.search).has("scene") ? null : location.href;
  let stroke = null;
  let wanted = null;
  let busy = false;

  function ink() {
    small.clearRect(0, 0, side, side);
    small.drawImage(canvas, 0, 0, side, side);
    return small.getImageData(0, 0, side, side).data.filter((_, byte) => byte % 4 === 3);
  }

  // One request runs at a time and the latest wish wins, so a fast hand builds no queue.
  async function read(request = () => persistentFetch(location.href, { method: "POST", body: ink() })) {
    wanted = request;
    if (busy) return;
    busy = true;
    easel.setAttribute("aria-busy", "true");
    while (wanted) {
      const asked = wanted();
      wanted = null;
      show(new DOMParser().parseFromString(await (await asked).text(), "text/html"));
    }
    busy = false;
    if (!stroke) settle();
  }

  function show(reply) {
    const reading = reply.getElementById("reading");
    if (!reading) return notify(reply.querySelector("[role=alert]")?.textContent ?? "The drawing could not be read.", 8000);
    document.getElementById("reading").replaceWith(reading);
    const overview = reading.querySelector(".overview");
    delete overview.dataset.module;
    mountOverview(overview);
  }

  // Once the hand rests, the address holds the drawing and a screen reader hears the answer.
  function settle() {
    const reading = document.getElementById("reading");
    history.replaceState(history.state, "", sampled ?? reading.dataset.address);
    easel.removeAttribute("aria-busy");
    document.getElementById("spoken-answer").textContent = reading.querySelector(".read-as").textContent;
  }

  function wipe(sample) {
    pen.clearRect(0, 0, canvas.width, canvas.height);
    given.hidden = !sample;
    sampled = sample?.href;
    if (sample) given.src = sample.querySelector("img").src;
  }

  function drawTo({ clientX, clientY }) {
    const { left, top, width } = canvas.getBoundingClientRect();
    const to = [clientX - left, clientY - top].map((each) => (each * canvas.width) / width);
    pen.beginPath();
    pen.moveTo(...(stroke.at ?? [to[0] - 0.1, to[1]]));
    pen.lineTo(...(stroke.at = to));
    pen.stroke();
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button || stroke) return;
    canvas.setPointerCapture(event.pointerId);
    Object.assign(pen, { lineWidth: PEN * canvas.width, lineCap: "round", strokeStyle: getComputedStyle(canvas).color });
    // A drawing that the address brought back is added to. A sample gives way.
    if (!given.hidden && !sampled) pen.drawImage(given, 0, 0, canvas.width, canvas.height);
    given.hidden = true;
    sampled = null;
    stroke = { pointer: event.pointerId };
    drawTo(event);
    read();
  });
  canvas.addEventListener("pointermove", (event) => {
    if (stroke?.pointer !== event.pointerId) return;
    for (const each of [...(event.getCoalescedEvents?.() ?? []), event]) drawTo(each);
    read();
  });
  canvas.addEventListener("lostpointercapture", () => {
    stroke = null;
    if (!busy) settle();
  });

  easel.querySelector("[data-clear]").addEventListener("click", () => {
    wipe();
    read();
  });
  easel.querySelector(".samples").addEventListener("click", (event) => {
    const sample = event.target.closest("a");
    if (!sample || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    wipe(sample);
    read(() => persistentFetch(sample.href));
  });
}
