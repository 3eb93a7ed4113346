"""Reading ratings from Qualtrics, Mechanical Turk, Label Studio or any table, by a mapping of its columns."""
