"""One open session: its notes, outlook, timer and notifications."""
