"""The sizes past which input is taken to be damaged or hostile. docs/data.md states them."""

# Where Pillow itself stops. It also bounds one row of an array.
IMAGE_PIXELS = 178_956_970
ROW_CELLS = 5_000_000
LINE_BYTES = 1 << 26
# Unpacking stops once it has passed both of these.
UNPACKED_BYTES = 1 << 30
EXPANSION = 1000
# Compression and archives inside one another.
NESTING = 6
