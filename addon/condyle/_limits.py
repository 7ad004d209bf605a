"""The largest inputs that Condyle takes, each well above real use. docs/tables.md states them."""

MAX_TRIANGLES = 20_000_000
MAX_VERTICES = 3 * MAX_TRIANGLES
# Splitting a concave face takes time with the square of its corners.
MAX_CORNERS = 10_000
MAX_MESH_BYTES = 6_000_000_000
# Every vertex may be a ray, and a sweep keeps a byte for each ray at each translation.
MAX_PATCH_FACES = 1_000_000
# Even rays from one patch. Placing each takes a pass over the patch's faces.
MAX_RAYS = 20_000
# A detailed model of the knee has some 100 bundles.
MAX_LIGAMENTS = 500
MAX_OTHER_BONES = 100

# All of pose space at 1° is 23,328,000 rotations, and about 2.5 GB of rows.
MAX_ROTATIONS = 25_000_000
MAX_STEPS = 41
# Room for all of pose space at 1° with 15 steps, which is 1,230 times the paper's sweep.
MAX_CONFIGURATIONS = 100_000_000_000
# About 2 GB of viable poses.
MAX_BUDGET = 25_000_000
MAX_RIGS = 256
MAX_RESULT_BYTES = 4_000_000_000
# Every result of a comparison is held in memory, and every pair is overlapped.
MAX_COMPARED = 100

MAX_ROWS = 10_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000
MAX_LINE = 1_000_000
MAX_TABLE_BYTES = 1_000_000_000

MAX_LEVELS = 10_000
# The covariance is dense: this many tips take 200 MB a copy.
MAX_TIPS = 5_000
MAX_GROUPS = 20
# In all the trees of a file together.
MAX_FILE_TIPS = 2_000_000
MAX_TREE_BYTES = 500_000_000

MAX_ARCHIVE_BYTES = 20_000_000_000
MAX_ARCHIVE_FILES = 10_000
# An archive's index, and its list of checksums.
MAX_INDEX_BYTES = 20_000_000

MAX_JOINT_BYTES = 1_000_000
MAX_PIXELS = 50_000_000
MAX_FRAMES = 10_000
