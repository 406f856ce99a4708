"""`./run bench [PART...]`: prints each part's table, and leaves a chart in build/bench."""

import sys

from lab.admin import PROJECT

from . import boot, commands, daemons, storm
from .results import Results

PARTS = {"boot": boot, "daemons": daemons, "commands": commands, "storm": storm}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"there is no part {unknown.pop()}; use some of {', '.join(PARTS)}")
results = Results()
for name in sys.argv[1:] or PARTS:
    print(f"\n## {name}\n", flush=True)
    PARTS[name].benchmark(results)
if results.ratios:
    chart = PROJECT / "build/bench/benchmarks.svg"
    chart.parent.mkdir(exist_ok=True)
    chart.write_text(results.chart())
    print(f"\nThe chart is {chart}")
