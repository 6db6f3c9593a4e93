"""`bloomgate add FILTER` and `bloomgate build -o FILTER -n 100000`, through Python."""

import sys

from bloomgate import ConflictError, Filter

action, path = sys.argv[1], sys.argv[-1]
keys = (line.rstrip("\n") for line in sys.stdin)
try:
    if action == "add":
        with Filter.edit(path) as edited:
            edited.update(keys)
    else:
        built = Filter(100_000)
        built.update(keys)
        built.save(path)
except (ConflictError, OSError) as error:
    print(error, file=sys.stderr)
    sys.exit(2)
