"""Grids beside xarray, and plots beside Matplotlib: whole processes, time and memory.

    python -m tests.benchmarks.grids [--gigabytes 2] [--rows 5000000]

The inputs are synthetic, and each job's best of three runs is shown. Needs Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# The inputs are made in a child too, since a child's peak memory starts from its parent's.
MAKE_GRID = """
import netCDF4, numpy as np
rng = np.random.default_rng(0)
with netCDF4.Dataset(path, "w", format=given["format"]) as file:
    for name, values, units in [
        ("time", np.arange(given["days"]), "days since 2000-01-01"),
        ("lat", np.linspace(90, -90, 181), "degrees_north"),
        ("lon", np.arange(360), "degrees_east"),
    ]:
        file.createDimension(name, len(values))
        file.createVariable(name, "f8", (name,)).units = units
        file[name][:] = values
    file.createVariable("t", "f4", ("time", "lat", "lon"), chunksizes=given["chunks"])
    for day in range(0, given["days"], 365):
        file["t"][day : day + 365] = rng.random((min(365, given["days"] - day), 181, 360), "f4")
"""
MAKE_TABLE = """
import duckdb
duckdb.sql(f'''SELECT timestamp '2000-01-01' + to_minutes(range) AS time, x, x + random() AS y
    FROM (SELECT range, random() AS x FROM range({given}))''').write_parquet(path)
"""
OURS = """
from inquiro.tools import Context, attach, run_tool
with Context(attach({"data": path})) as context:
    output = run_tool(*given, context)
print(output.data.get("record", {}).get("mean", 0))
"""
XARRAY = """
import numpy as np, xarray as xr
t = xr.open_dataset(path).t
if isinstance(given["lat"], list):
    t = t.sel(lat=slice(*given["lat"][::-1]), lon=slice(*given["lon"]))
    series = t.weighted(np.cos(np.radians(t.lat))).mean(["lat", "lon"])
else:
    series = t.sel(lat=given["lat"], lon=given["lon"], method="nearest").load()
period = series.sel(time="2000-02")
period.mean(), period.idxmin(), period.idxmax(), series[series.time.dt.month == 2].mean()
print(float(series.mean()))
"""
MATPLOTLIB = """
import io, duckdb, numpy as np
from matplotlib.figure import Figure
columns = [given[axis] for axis in "xy" if axis in given]
table = duckdb.read_parquet(path).select(*columns).df()
x, y = table[columns[0]], table[columns[-1]]
axes = Figure(figsize=(7.2, 4.4), dpi=110).add_subplot()
if given["kind"] == "histogram":
    axes.hist(x, 80)
elif given["kind"] == "scatter":
    axes.plot(x, y, ".", [0, 1], np.polyval(np.polyfit(x, y, 1), [0, 1]))
else:
    axes.plot(x, y)
axes.figure.savefig(io.BytesIO(), format="png")
print(0)
"""
LAYOUTS = {
    "NetCDF 3": {"format": "NETCDF3_64BIT_OFFSET", "chunks": None},
    "NetCDF 4, a chunk a day": {"format": "NETCDF4", "chunks": [1, 181, 360]},
    "NetCDF 4, chunks along time": {"format": "NETCDF4", "chunks": [365, 20, 20]},
}
PLACES = {
    "point": {"lat": 36, "lon": 5},
    "box": {"lat": [30, 60], "lon": [0, 40]},
    "globe": {"lat": [-90, 90], "lon": [0, 360]},
}
PLOTS = [
    {"kind": "histogram", "x": "y"},
    {"kind": "scatter", "x": "x", "y": "y"},
    {"kind": "series", "x": "time", "y": "y"},
]


def run(code, path, given):
    """Seconds, peak megabytes and what it printed."""
    setup = "import json, sys; path, given = sys.argv[1], json.loads(sys.argv[2])"
    command = [sys.executable, "-c", setup + code, str(path), json.dumps(given)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{given} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return time.perf_counter() - start, megabytes, printed


def compare(job, path, call, peer, repeats):
    ours, theirs = (
        min(run(code, path, given) for _ in range(repeats))
        for code, given in ((OURS, call), (peer, call[1]))
    )
    assert abs(float(ours[2]) - float(theirs[2])) < 1e-5, (job, ours, theirs)
    cells = (f"{seconds:.2f} s, {megabytes:,.0f} MB" for seconds, megabytes, _ in (ours, theirs))
    print(f"| {job} | {' | '.join(cells)} | {theirs[0] / ours[0]:.1f}× |", flush=True)


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args(arguments)
    print("| Job | Inquiro | xarray, or Matplotlib | Speed |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["INQUIRO_HOME"] = folder
        grid, table = Path(folder, "grid.nc"), Path(folder, "table.parquet")
        days = round(options.gigabytes * 1e9 / (181 * 360 * 4))
        month = {"name": "data", "variable": "t", "start": "2000-02", "end": "2000-02"}
        for layout, storage in LAYOUTS.items() if days else ():
            run(MAKE_GRID, grid, storage | {"days": days})
            for place, where in PLACES.items():
                job = f"{options.gigabytes:g} GB grid ({layout}): {place}"
                compare(job, grid, ("extract_grid", month | where), XARRAY, options.repeats)
        run(MAKE_TABLE, table, options.rows)
        for plot in PLOTS if options.rows else ():
            job = f"{options.rows:,} rows: {plot['kind']}"
            compare(job, table, ("plot", plot | {"table": "data"}), MATPLOTLIB, options.repeats)


if __name__ == "__main__":
    main(sys.argv[1:])
