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
IMAGE_FILE_BYTES = 20 * MEGABYTE
IMAGE_FILE_PIXELS = 50_000_000
IMAGE_BYTES = 3_750_000  # once cleaned; in base64 that is 5 MB, the most that every maker takes
IMAGE_PIXELS = 4_200_000  # a larger image is scaled down to this, and to IMAGE_SIDE
IMAGE_SIDE = 8_000
STUDY_IMAGE_BYTES = 250 * MEGABYTE  # in base64, they leave room in an archive for the answers
