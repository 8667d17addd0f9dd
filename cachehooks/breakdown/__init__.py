"""What fills the context, and what carrying each thing has cost."""
