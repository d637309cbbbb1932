"""What /train offers. Each is an example scene that holds its own rate and plan."""

TASKS = {
    "learn-kernel": "An edge kernel",
    "learn-lines": "Upright or flat",
    "learn-digits": "Digits",
}
FIRST_TASK = "learn-digits"
