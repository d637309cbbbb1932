SwaggerUIBundle({
  url: document.getElementById("api").dataset.spec,
  dom_id: "#api",
  tryItOutEnabled: true,
  displayRequestDuration: true,
  // The default asks a public service to validate the spec.
  validatorUrl: null,
});
