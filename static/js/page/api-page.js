const page = document.getElementById("api");

SwaggerUIBundle({
  url: page.dataset.spec,
  domNode: page,
  tryItOutEnabled: true,
  displayRequestDuration: true,
  syntaxHighlight: false,
  // The default asks a public service to validate the spec.
  validatorUrl: null,
});

// What Swagger UI leaves out for keyboards and screen readers.
const REPAIRS = [
  [".information-container", "role", "banner"],
  [".opblock-tag, .models h4", "aria-level", "2"],
  [".opblock h4", "aria-level", "3"],
  [".opblock h5", "aria-level", "4"],
  ["textarea", "aria-label", "Request body"],
  ["input[type=file]", "aria-label", "File"],
  [".opblock pre", "tabindex", "0"],
];

new MutationObserver(() => {
  for (const [selector, name, value] of REPAIRS) {
    for (const element of page.querySelectorAll(selector)) element.setAttribute(name, value);
  }
}).observe(page, { childList: true, subtree: true });
