"""Reading the files that the NormReact paper released."""
