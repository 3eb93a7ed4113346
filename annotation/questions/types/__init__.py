"""One file for each question type, and the bases that some share. Every file here is found and loaded."""
