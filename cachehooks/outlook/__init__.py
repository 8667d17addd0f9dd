"""The seam between thinking and waiting: one writer works out every phase, and readers only pick the present one."""
