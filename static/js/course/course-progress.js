// Ticks the lessons that this browser has finished, and offers the page where it stopped.
export function mount(course, pageAddress = (lesson, page) => `${lesson}/${page}`) {
  let notes;
  try {
    notes = { ...localStorage };
  } catch {
    return;
  }
  const [lesson, page] = notes["course.place"]?.split("/") ?? [];
  for (const card of course.querySelectorAll("[data-name]")) {
    card.classList.toggle("done", `course.done.${card.dataset.name}` in notes);
    if (card.dataset.name !== lesson || Number(page) > Number(card.dataset.pages)) continue;
    const link = card.querySelector("a");
    Object.assign(course.querySelector("#start"), { href: pageAddress(link.href, Number(page)), textContent: `Continue: ${link.textContent}` });
  }
}
