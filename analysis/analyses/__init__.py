"""One module for each analysis: a `Dataset` goes in, and figures come out by address."""
