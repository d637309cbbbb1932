// What this browser has answered. Nothing here reaches the server.
// Stored as {topic: {asked, right, recent: [{seed, right, mistake}]}}.
const KEY = "convlens.practice.1";
const REMEMBERED = 200;
const DOTS = 10;

// An embed keeps nothing, and a browser may forbid storage. Practice goes on without it.
export function stored(use) {
  if (document.body.matches(".embed")) return undefined;
  try {
    return use();
  } catch {
    return undefined;
  }
}

const progress = () => stored(() => JSON.parse(localStorage.getItem(KEY))) ?? {};

// Only the first answer to a question counts, since it shows the right one.
export function record(topic, attempt) {
  const all = progress();
  const { asked = 0, right = 0, recent = [] } = all[topic] ?? {};
  if (recent.some(({ seed }) => seed === attempt.seed)) return;
  all[topic] = { asked: asked + 1, right: right + attempt.right, recent: [...recent, attempt].slice(-REMEMBERED) };
  stored(() => localStorage.setItem(KEY, JSON.stringify(all)));
}

export function forget() {
  stored(() => localStorage.removeItem(KEY));
  showProgress();
}

const make = (name, properties) => Object.assign(document.createElement(name), properties);

export function showProgress() {
  const all = progress();
  for (const element of document.querySelectorAll("[data-record]")) {
    const { asked, right, recent = [] } = all[element.dataset.record] ?? {};
    const dots = recent.slice(-DOTS).map((attempt) => make("i", { className: attempt.right ? "right" : "" }));
    element.replaceChildren(...dots, asked ? make("span", { textContent: `${right} of ${asked} right` }) : "");
  }
  const causes = JSON.parse(document.getElementById("causes")?.textContent ?? "{}");
  for (const element of document.querySelectorAll("[data-habit]")) {
    const slips = (all[element.dataset.habit]?.recent ?? []).slice(-DOTS).map(({ mistake }) => mistake);
    const habit = slips.findLast((name, at) => causes[name] && slips.indexOf(name) < at);
    element.textContent = habit ? `More than once lately: ${causes[habit]}.` : "";
  }
  document.querySelector("[data-forget]")?.toggleAttribute("hidden", !Object.keys(all).length);
}
