"""The report as one offline page: Python works out the figures, and scripts/ draws them."""
