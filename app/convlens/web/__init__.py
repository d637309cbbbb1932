"""HTTP: REST routes and pages."""
