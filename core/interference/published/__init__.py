"""The methods of Pulkkinen's thesis, as comparators: plain NNLS, cosine matching and a CNN."""
