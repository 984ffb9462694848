"""The corpora that others published, in their own formats, and fetching them."""
