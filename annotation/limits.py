"""Sizes past which input is refused at once."""

MEGABYTE = 1_000_000

STUDY_FILE_BYTES = MEGABYTE
TABLE_BYTES = 500 * MEGABYTE
ROW_CHARACTERS = 10_000_000  # twice what the most variables, each with the longest answer, would take
COLUMNS = 16_384  # as many as a workbook has
REPLY_BYTES = MEGABYTE
VARIABLES = 500
ITEMS = 200_000
ITEM_CHARACTERS = 100_000
ANSWER_CHARACTERS = 10_000
NAME_CHARACTERS = 200
SAMPLES_PER_ITEM = 1_000
