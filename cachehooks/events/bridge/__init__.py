"""Decides for hooks/register.js, which only carries out the effects that these modules return."""
