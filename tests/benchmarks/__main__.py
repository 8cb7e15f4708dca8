"""Run the benchmarks: `python -m tests.benchmarks [NAME ...]`. See docs/benchmarks.md."""

import pkgutil
import subprocess
import sys

from tests import benchmarks
from tests.support import ROOT

every = [
    module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name[0] != "_"
]
failed = False
for name in sys.argv[1:] or every:
    if name not in every:
        sys.exit(f"There is no benchmark {name!r}. Choose from: {', '.join(every)}.")
    print(f"\n## {name}\n", flush=True)
    failed |= bool(subprocess.call([sys.executable, "-m", f"tests.benchmarks.{name}"], cwd=ROOT))
sys.exit(failed)
