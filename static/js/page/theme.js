// A classic script, for what cannot wait for the modules: the chosen theme, and images that fail while they load.
{
  const root = document.documentElement;
  // Storage throws in an iframe that may not use it.
  const attempt = (action) => { try { action(); } catch {} };
  attempt(() => { if (localStorage.theme) root.dataset.theme = localStorage.theme; });
  document.addEventListener("error", ({ target }) => target.classList.add("unloaded"), true);
  document.addEventListener("click", (event) => {
    if (!event.target.closest("[data-theme-switch]")) return;
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    attempt(() => { localStorage.theme = root.dataset.theme; });
  });
}
