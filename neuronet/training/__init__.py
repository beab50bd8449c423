"""The fit loop, optimizers, schedules and history."""
