"""extract_grid and describe_grid on small synthetic files, and on shared real ones."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import netCDF4
import numpy as np
import pytest
import xarray as xr

from inquiro.tools import Context, Registry, ToolError, attach, run_tool
from inquiro.tools.grids import describe_grid
from tests.support import SHARED

NORTH, EAST = {"units": "degrees_north"}, {"units": "degrees_east"}


def write(values, axes, attrs=None, extra=None, path="grid.nc", format="NETCDF4", **storage):
    """A file that holds exactly these stored values. An axis is values, or (values, attributes)."""
    usual = {"lat": NORTH, "lon": EAST, "time": {"units": "days since 2000-01-01"}}
    values = np.asarray(values)
    variables = {"v": (tuple(axes), values, attrs or {})}
    for name, axis in axes.items():
        if axis is not None:
            coordinate, notes = axis if isinstance(axis, tuple) else (axis, usual.get(name, {}))
            variables[name] = ((name,), coordinate, notes)
    with netCDF4.Dataset(path, "w", format=format) as file:
        for name, (dims, data, notes) in (variables | (extra or {})).items():
            data, notes = np.asarray(data), dict(notes)
            for dim, size in zip(dims, data.shape, strict=True):
                if dim not in file.dimensions:
                    file.createDimension(dim, size)
            options = {"fill_value": notes.pop("_FillValue", None)} | (
                storage if name == "v" else {}
            )
            variable = file.createVariable(name, data.dtype, dims, **options)
            variable.setncatts(notes)
            variable.set_auto_maskandscale(False)
            variable[...] = data
    return path


def extract(source, variable="v", **arguments):
    with Context(attach({"grid": source})) as context:
        return run_tool(
            "extract_grid", {"name": "grid", "variable": variable, **arguments}, context
        )


def at_a_point(values, time=None, attrs=None, **options):
    values = np.asarray(values)
    axes = {"time": np.arange(len(values), dtype=float) if time is None else time}
    return write(values[:, None, None], axes | {"lat": [10.0], "lon": [20.0]}, attrs, **options)


def longitudes_as_values(lon):
    lon = np.array(lon, float)
    return write(np.tile((lon + 180) % 360 - 180, (2, 1)), {"lat": [0.0, 1.0], "lon": lon})


@pytest.mark.shared
class TestRealFiles:
    daily = SHARED / "data/netcdf/erainterim_msl_2000-2010.nc"
    world = SHARED / "data/netcdf/era5_msl_global_2.5deg.nc"
    model = SHARED / "data/netcdf/a1b_north_america_360day.nc"

    @pytest.mark.parametrize("period", [("2010-02", "2010-02"), ("2010-02-01", "2010-02-28")])
    def test_one_call_shows_the_storm_at_gibraltar(self, period):
        output = extract(self.daily, "msl", lat=36, lon=-5.6, start=period[0], end=period[1])
        assert "35°N 5°W" in output.evidence
        assert "minimum 995.0598 hPa on 2010-02-16" in output.finding
        assert "February in all years (11, this one included): mean 1020.553 hPa" in output.evidence
        assert "4018 steps): mean 1017.788 hPa" in output.evidence
        assert output.table.columns["time"][15] == "2010-02-16"
        assert output.table.units == {"msl": "hPa"}

    def test_requests_outside_the_coverage_name_it(self):
        with pytest.raises(ToolError, match="covers 2000-01-01 to 2010-12-31"):
            extract(self.daily, "msl", lat=36, lon=-5.6, start="2011-01", end="2011-01")
        with pytest.raises(ToolError, match="covers 30°N to 55°N, 15°W eastward to 15°E"):
            extract(self.daily, "msl", lat=26.85, lon=80.95)

    @pytest.mark.parametrize("lat", [[35, 40], [40, 35]])
    def test_a_descending_axis(self, lat):
        assert extract(self.daily, "msl", lat=lat, lon=-5).data["lat"] == [35, 37.5, 40]

    def test_a_global_grid(self):
        point = extract(self.world, "msl", lat=36, lon=-5.6).data
        assert point["mean"] == pytest.approx(1016.674, abs=5e-4)
        for lon in (None, [0, 360], [-180, 180], [180, -180]):
            whole = extract(self.world, "msl", lat=[-90, 90], lon=lon)
            assert whole.data["mean"] == pytest.approx(1011.553, abs=5e-4)
            assert "outside" not in whole.text

    def test_the_daily_series_is_not_taken_for_independent_samples(self):
        with Context(attach({"grid": self.daily})) as context:
            point = {"name": "grid", "variable": "msl", "lat": 35, "lon": -5}
            table = run_tool("extract_grid", point, context).table
            assert len(table.columns["msl"]) == 4018
            assert "0.81" in run_tool("trend", {"table": table.name}, context).text

    def test_a_360_day_calendar(self):
        output = extract(self.model, "air_temperature", lat=40, lon=-100)
        assert (output.data["start"], output.data["end"]) == ("1860-06-01", "2099-06-01")
        assert "1860-06-01 to 2099-06-01" in describe_grid(attach(self.model)[0]).text

    @pytest.mark.parametrize(("file", "variable"), [(daily, "msl"), (model, "air_temperature")])
    def test_an_open_dataset_gives_what_its_file_gives(self, file, variable):
        box = {"lat": [35, 45], "lon": [-60, 0], "start": "2003", "end": "2005"}
        with xr.open_dataset(file) as dataset:
            for source in (dataset, dataset[variable]):
                assert extract(source, variable, **box).text == extract(file, variable, **box).text


class TestPlaces:
    def test_single_precision_keeps_both_ends(self):
        lat = np.float32([36.0, 36.1, 36.2, 36.3, 36.4])
        for stored in (lat, lat.astype(float)):
            path = write(np.ones((5, 1)), {"lat": stored, "lon": [0.0]})
            assert extract(path, lat=[36.1, 36.3], lon=0).data["cells"] == 3

    @pytest.mark.parametrize(
        "lon", [range(0, 360, 10), range(-180, 180, 10), range(0, 361, 10), range(380, 20, -10)]
    )
    @pytest.mark.parametrize(
        ("box", "columns"),
        [
            (-6, [-10]),
            (354, [-10]),
            (358, [0]),
            ([-10, 10], [-10, 0, 10]),
            ([350, 10], [-10, 0, 10]),
            ([10, -10], [-10, 0, 10]),
            ([160, -170], [160, 170, -180, -170]),
            ([160, 190], [160, 170, -180, -170]),
            ([11, 13], [10]),
        ],
    )
    def test_longitudes_in_any_convention(self, lon, box, columns):
        data = extract(longitudes_as_values(lon), lat=0, lon=box).data
        assert np.mod(data["lon"], 360).tolist() == np.mod(columns, 360).tolist()
        assert data["mean"] == pytest.approx(np.mean(columns))

    def test_a_box_that_could_run_either_way_round(self):
        with pytest.raises(ToolError, match=r"\[-70, 100\].*\[100, 290\]"):
            extract(longitudes_as_values(range(0, 360, 10)), lon=[100, -70])

    def test_a_regional_grid_split_at_greenwich(self):
        path = longitudes_as_values([0, 5, 10, 350, 355])
        assert extract(path).data["lon"] == [-10, -5, 0, 5, 10]
        assert extract(path, lon=12).data["lon"] == [10]
        with pytest.raises(ToolError, match="10°W eastward to 10°E"):
            extract(path, lon=13)

    def test_a_box_partly_outside_says_so(self):
        output = extract(longitudes_as_values([0, 5, 10]), lon=[5, 40])
        assert output.data["mean"] == pytest.approx(7.5)
        assert "Part of the box is outside the grid" in output.text

    def test_a_hole_in_the_grid_is_neither_covered_nor_weighted(self):
        path = longitudes_as_values([0, 1, 2, 50, 51])
        assert extract(path).data["mean"] == pytest.approx(104 / 5)
        with pytest.raises(ToolError, match="outside the grid"):
            extract(path, lon=20)

    def test_weights_follow_latitude_and_uneven_spacing(self):
        path = write([[0.0], [0.0], [1.0]], {"lat": [0.0, 1.0, 3.0], "lon": [0.0]})
        weights = np.array([1, 1.5, 2]) * np.cos(np.radians([0, 1, 3]))
        assert extract(path).data["mean"] == pytest.approx(weights[2] / weights.sum())

    @pytest.mark.parametrize(
        ("y", "x"),
        [
            (("Latitude", {}), ("LONG", {})),
            (("yt", {"units": "degree_N"}), ("xt", {"units": "degreesE"})),
            (("j", {"standard_name": "latitude"}), ("i", {"standard_name": "longitude"})),
        ],
    )
    def test_coordinates_under_other_names(self, y, x):
        path = write([[1.0, 2], [3, 4]], {x[0]: ([5.0, 6], x[1]), y[0]: ([50.0, 51], y[1])})
        assert extract(path, lat=51, lon=5).data["mean"] == 2

    @pytest.mark.parametrize(
        "notes",
        [{"units": "m"}, {"units": "degrees", "standard_name": "grid_latitude"}],
    )
    def test_projected_axes_are_not_taken_for_degrees(self, notes):
        path = write(np.ones((2, 2)), {"lat": ([0.0, 1], notes), "lon": ([0.0, 1], notes)})
        with pytest.raises(ToolError, match="no true latitudes"):
            extract(path, lat=0, lon=0)

    def test_a_rotated_pole_with_plain_names(self):
        pole = {"pole": ((), 0, {"grid_mapping_name": "rotated_latitude_longitude"})}
        path = write(
            np.ones((2, 2)), {"lat": [0, 1], "lon": [0, 1]}, {"grid_mapping": "pole"}, pole
        )
        with pytest.raises(ToolError, match="no true latitudes"):
            extract(path, lat=0, lon=0)

    def test_a_curvilinear_grid_gives_points_from_its_true_positions(self):
        j, i = np.mgrid[:6, :8].astype(float)
        true = {
            "glat": (("y", "x"), 50 + j + i / 4, NORTH),
            "glon": (("y", "x"), 356 + i - j / 4, EAST),
        }
        nominal = {"y": (np.arange(50.0, 56), NORTH), "x": (np.arange(356.0, 364), EAST)}
        path = write(10 * j + i, nominal, {"coordinates": "glon glat"}, true)
        output = extract(path, lat=53.1, lon=-0.4)
        assert output.data["mean"] == 24
        assert "53°N 0.5°W" in output.text
        with pytest.raises(ToolError, match="outside the file's coverage"):
            extract(path, lat=50, lon=3)  # inside the bounding box, off the tilted grid
        with pytest.raises(ToolError, match="a box cannot be averaged"):
            extract(path, lat=[52, 54], lon=[-2, 0])

    def test_stations_are_found_only_where_they_are(self):
        sites = {"lat": (("site",), [10.0, 40], NORTH), "lon": (("site",), [20.0, 30], EAST)}
        path = write([[1.0, 2], [3, 5]], {"site": None, "time": [0, 1]}, extra=sites)
        assert extract(path, lat=40, lon=30).data["mean"] == 4
        with pytest.raises(ToolError, match=r"nearest position is lat 40\.0000, lon 30\.0000"):
            extract(path, lat=38, lon=29)

    @pytest.mark.parametrize("lat", [91, [1, 2, 3], [], float("nan")])
    def test_impossible_latitudes(self, lat):
        with pytest.raises(ToolError, match="lat must be"):
            extract(at_a_point([1.0]), lat=lat, lon=20)


class TestValues:
    @pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4"])
    def test_a_slot_never_written(self, format):
        with netCDF4.Dataset("slots.nc", "w", format=format) as file:
            file.createDimension("x", 3)
            file.createVariable("v", "f4", ("x",))[:2] = [1, 2]
        assert describe_grid(attach("slots.nc")[0]).data["variables"]["v"]["mean"] == 1.5

    @pytest.mark.parametrize("in_memory", [False, True])
    @pytest.mark.parametrize(
        ("stored", "attrs", "mean"),
        [
            (np.float32([1, 2, 9.969209968386869e36]), {}, 1.5),
            (np.float32([1, 2, np.inf]), {}, 1.5),
            (np.float32([1, 2, -7.7]), {"missing_value": np.float32(-7.7)}, 1.5),
            (np.float32([1, 2, -9999]), {}, 1.5),
            (np.float32([1, 2, 1e20]), {}, 1.5),
            (np.float32([0.1, 0.3, 0.4]), {"valid_range": [0.1, 0.3]}, 0.2),
            (np.int16([1, 2, -3]), {"valid_min": np.int16(0)}, 1.5),
            (np.int16([2, 4, 7]), {"_FillValue": 7, "scale_factor": 0.5, "add_offset": 9.0}, 10.5),
            (np.int16([2, 4, -32767]), {"scale_factor": 0.5}, 1.5),
            (np.int16([2, 4, 6]), {"scale_factor": 0.5, "valid_range": np.int16([0, 4])}, 1.5),
            (np.int16([2, 4, 6]), {"scale_factor": 0.5, "valid_range": [0.0, 2.5]}, 1.5),
            (np.int8([100, -56, -1]), {"_Unsigned": "true", "_FillValue": -1}, 150),
        ],
    )
    def test_missing_and_packed_values(self, stored, attrs, mean, in_memory):
        path = at_a_point(stored, attrs=attrs)
        output = extract(xr.load_dataset(path) if in_memory else path)
        assert output.data["mean"] == pytest.approx(mean)
        assert "Missing and left out: 1 of 3 values" in output.text
        assert output.table.columns["v"][2] is None

    def test_a_real_value_that_looks_like_a_code_stays(self):
        assert extract(at_a_point([-999.0, -900, -801])).data["mean"] == -900

    def test_land_is_left_out_of_a_sea_mean_and_refused_as_a_point(self):
        path = write([[1, np.nan, 3]], {"lat": [0.0], "lon": [0.0, 1, 2]})
        assert extract(path).data["mean"] == 2
        with pytest.raises(ToolError, match=r"Every value is missing.*0°N 1°E"):
            extract(path, lat=0, lon=1)

    def test_celsius_is_given_for_temperatures_but_not_for_anomalies(self):
        assert "300 K (26.85 °C)" in extract(at_a_point([300.0], attrs={"units": "K"})).text
        assert "°C" not in extract(at_a_point([1.5], attrs={"units": "K"})).text

    @pytest.mark.parametrize(
        "attrs", [{"flag_values": [1, 3]}, {"units": "degrees", "long_name": "Wind direction"}]
    )
    def test_what_has_no_mean_is_given_one_value_at_a_time(self, attrs):
        path = at_a_point([1.0, 3], attrs=attrs)
        assert extract(path, start="2000-01-02").data["mean"] == 3
        with pytest.raises(ToolError, match="mean would mislead"):
            extract(path)

    @pytest.mark.parametrize("seed", range(25))
    def test_any_order_chunking_and_tiling_agrees_with_numpy(self, seed, monkeypatch):
        pick, rng = random.Random(seed), np.random.default_rng(seed)
        monkeypatch.setattr("inquiro.tools.grids.series._TILE", pick.choice([7, 60, 500]))
        axes = {
            "time": np.arange(9.0),
            "lat": np.arange(-60.0, 61, 20),
            "lon": np.arange(0.0, 360, 30),
        }
        truth = xr.DataArray(rng.normal(size=(9, 7, 12)), coords=axes)
        truth = truth.where(rng.random(truth.shape) > 0.2)
        stored = truth.transpose(*pick.sample(list(axes), 3))
        stored = stored.isel({dim: slice(None, None, pick.choice([1, -1])) for dim in axes})
        chunks = pick.choice([None, [pick.randint(1, size) for size in stored.shape]])
        path = write(stored.values, {d: stored[d].values for d in stored.dims}, chunksizes=chunks)
        west = pick.randrange(-180, 180, 30)
        output = extract(path, lat=[-20, 60], lon=[west, west + 90], start="2000-01-03")
        box = truth.sel(time=slice(2, 9), lat=slice(-20, 60), lon=(west + np.arange(4) * 30) % 360)
        means = box.weighted(np.cos(np.radians(box.lat))).mean(["lat", "lon"])
        assert output.table.columns["v"] == pytest.approx(means.values)
        lowest, cell = box[box.argmin(...)], output.data["lowest_cell"]
        assert (cell["value"], cell["lat"], cell["lon"] % 360) == (lowest, lowest.lat, lowest.lon)
        assert cell["time"] == f"2000-01-0{int(lowest.time) + 1}"


class TestLevels:
    @pytest.fixture
    def path(self):
        axes = {"number": [0, 1], "plev": ([850.0, 500], {"units": "hPa"}), "lat": [0], "lon": [0]}
        return write(np.reshape([1.0, 2, 3, 4], (2, 2, 1, 1)), axes)

    @pytest.mark.parametrize(
        "level", ["plev=500, number=1", "number=1; 500 hPa", "level=500,number=1"]
    )
    def test_each_axis_is_chosen_and_reported(self, path, level):
        output = extract(path, level=level)
        assert output.data["mean"] == 4
        assert "number 1, plev 500 hPa" in output.text

    @pytest.mark.parametrize(
        ("level", "message"),
        [
            (None, r"number: 0, 1; plev \(hPa\): 850, 500"),
            (500, 'level="number=0, plev=500'),
            ("plev=700, number=0", "no single value 700. It has: 850, 500"),
            ("depth=5", "Name the axis"),
        ],
    )
    def test_nothing_is_picked_or_averaged_unasked(self, path, level, message):
        with pytest.raises(ToolError, match=message):
            extract(path, level=level)

    def test_a_level_that_the_variable_lacks_is_not_ignored(self):
        with pytest.raises(ToolError, match="leave level out"):
            extract(at_a_point([1.0]), level=500)

    def test_versions_labelled_with_text(self):
        data = xr.DataArray(
            [[[1.0]], [[2.0]]], {"expver": ["0001", "0005"], "lat": [0], "lon": [0]}
        )
        assert extract(data.rename("v"), level=5).data["mean"] == 2

    def test_a_forecast_is_dated_by_when_it_holds(self):
        days = {"units": "days since 2000-01-01"}
        issued = ([0, 1], days | {"standard_name": "forecast_reference_time"})
        valid = {"valid_time": (("time", "step"), [[0, 5], [1, 6]], days)}
        path = write([[1.0, 2], [3, 4]], {"time": issued, "step": [0, 120]}, extra=valid)
        assert extract(path, level=120).table.columns == {
            "time": ["2000-01-06", "2000-01-07"],
            "v": [2, 4],
        }


class TestTimes:
    def test_the_last_day_is_included_whole(self):
        path = at_a_point(np.arange(12.0), time=np.arange(12) / 4)
        data = extract(path, start="2000-01-02", end="2000-01-02").data
        assert (data["steps"], data["end"]) == (4, "2000-01-02T18:00:00")

    def test_a_period_partly_outside_says_so(self):
        path = at_a_point(np.arange(60.0))
        assert "Part of the period is outside" in extract(path, start="2000-02", end="2000-03").text
        assert "outside" not in extract(path, start="2000-01", end="2000-02").text

    def test_a_period_between_steps_names_them(self):
        with pytest.raises(ToolError, match="either side are 2000-01-01 and 2000-02-01"):
            extract(at_a_point([1.0, 2], time=[0, 31]), start="2000-01-10", end="2000-01-20")

    def test_30_february_gets_a_decimal_year(self):
        axis = (np.arange(360), {"units": "days since 2000-01-01", "calendar": "360_day"})
        output = extract(at_a_point(np.arange(360.0), axis), start="2000-02", end="2000-02")
        assert output.data["maximum"] == {"value": 59, "time": "2000-02-30"}
        assert output.table.columns["time"] == pytest.approx(2000 + np.arange(30, 60) / 360)

    @pytest.mark.parametrize(
        ("values", "notes", "last"),
        [
            ([0, 59], {"units": "days since 2000-01-01", "calendar": "noleap"}, "2000-03-01"),
            ([0, 59], {"units": "days since 0001-01-01", "calendar": "365_day"}, "0001-03-01"),
            ([17067048, 17067072], {"units": "hours since 1-1-1 00:00:0.0"}, "1948-01-01"),
            ([0.5, 13.5], {"units": "months since 1960-01-01"}, "1961-02-16"),
            ([0, 2], {"units": "years since 1850-01-01"}, "1852-01-01"),
            ([0, 0.3333333333], {"units": "days since 2000-01-01"}, "2000-01-01T08:00:00"),
        ],
    )
    def test_calendars_and_units(self, values, notes, last):
        assert extract(at_a_point([1.0, 2], (values, notes))).data["end"] == last

    @pytest.mark.parametrize(("calendar", "days"), [("360_day", 360), ("standard", 365.2425)])
    def test_a_trend_in_the_series_is_per_year(self, calendar, days):
        steps = np.arange(1500)
        values = 2 * steps / days + np.random.default_rng(0).normal(0, 0.01, len(steps))
        path = at_a_point(values, (steps, {"units": "days since 2000-01-01", "calendar": calendar}))
        with Context(attach(path)) as context:
            table = run_tool("extract_grid", {"name": "grid", "variable": "v"}, context).table
            output = run_tool("trend", {"table": table.name, "column": "v"}, context)
        assert output.data["slope"] == pytest.approx(2, abs=0.001)

    def test_a_mean_stamped_with_the_end_of_its_month(self):
        axis = ([31, 60], {"units": "days since 2000-01-01", "bounds": "edges"})
        path = at_a_point(
            [1.0, 2], axis, extra={"edges": (("time", "two"), [[0, 31], [31, 60]], {})}
        )
        assert extract(path, start="2000-02", end="2000-02").data["mean"] == 2

    def test_steps_in_disorder_or_without_a_date(self):
        output = extract(at_a_point([3.0, 1, 9, 2], time=[2, 0, np.nan, 1]))
        assert output.table.columns["v"] == [1, 2, 3]
        assert "want of a date: 1 of the file's 4 steps" in output.text

    def test_repeated_and_unreadable_times_are_refused(self):
        with pytest.raises(ToolError, match="2000-01-02T00:00:00 more than once"):
            extract(at_a_point([1.0, 2, 3], time=[0, 1, 1]))
        with pytest.raises(ToolError, match="Cannot read the dates"):
            extract(at_a_point([1.0], ([0], {"units": "days since the flood"})))
        with pytest.raises(ToolError, match="no dates"):
            extract(longitudes_as_values([0, 1]), start="2000")

    @pytest.mark.parametrize(
        "text", ["01/02/2000", "2000-13", "February", "2000-01-01T00:00+02:00"]
    )
    def test_dates_that_are_not_iso(self, text):
        with pytest.raises(ToolError, match="not an ISO date"):
            extract(at_a_point([1.0]), start=text)

    def test_a_gap_is_not_a_sharp_change(self):
        data = extract(at_a_point([0.0, 1, 3, 50, 49], time=[0, 1, 2, 300, 301])).data
        assert data["sharpest_rise"] == {"change": 2, "from": "2000-01-02", "to": "2000-01-03"}

    def test_a_winter_is_compared_with_whole_winters(self):
        days = np.arange("2000-01-01", "2004-01-01", dtype="M8[D]")
        winter = (days.astype("M8[M]") + 1).astype("M8[Y]").astype(float) - 30
        data = extract(at_a_point(winter), start="2002-12", end="2003-02").data
        assert data["same_season"]["periods"] == 3  # the record cuts the first and the last
        assert data["same_season"]["mean"] == pytest.approx(2)
        assert data["same_season"]["rank_from_lowest"] == 3

    def test_a_long_series_is_kept_as_daily_means(self):
        output = extract(at_a_point(np.arange(48_000.0), time=np.arange(48_000) / 24))
        assert output.data["maximum"]["value"] == 47_999
        assert output.table.columns["v"][:2] == [11.5, 35.5]
        assert "2000 daily means" in output.text

    def test_a_record_too_large_to_compare_with_still_gives_the_period(self, monkeypatch):
        monkeypatch.setattr("inquiro.tools.grids.extract.MAX_VALUES", 5)
        output = extract(at_a_point(np.arange(10.0)), start="2000-01-08")
        assert output.data["minimum"] == {"value": 7, "time": "2000-01-08"}
        assert "too large to compare" in output.text


class TestFiles:
    def test_offered_only_with_a_grid(self):
        registry = Registry(["extract_grid"])
        assert not registry.offered(Context())
        assert registry.offered(Context(attach(at_a_point([1.0]))))

    def test_a_wrong_variable_lists_the_right_ones(self):
        path = at_a_point([1.0], attrs={"long_name": "Sea level"})
        assert extract(path, "sea level").data["variable"] == "v"
        with pytest.raises(ToolError, match="Its variables: v"):
            extract(path, "t2m")

    def test_groups_see_their_parents_coordinates(self):
        root = xr.Dataset(coords={"lat": [0.0, 1], "lon": [5.0]})
        tree = xr.DataTree.from_dict(
            {"/": root, "/obs": xr.Dataset({"v": (("lat", "lon"), [[1], [2]])})}
        )
        tree.to_netcdf("tree.nc")
        for source in (tree, "tree.nc"):
            assert extract(source, lat=1, lon=5).data["mean"] == 2

    @pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4"])
    @pytest.mark.parametrize("kept", [0, 0.5, 0.9])
    def test_a_cut_file_is_refused(self, format, kept, tmp_path):
        path = tmp_path / at_a_point(np.ones(999), format=format)
        whole = path.read_bytes()
        path.write_bytes(whole[: int(len(whole) * kept)])
        with pytest.raises(ToolError, match="as NetCDF 3 or 4"):
            extract(path)

    def test_calls_side_by_side(self):
        path = at_a_point(np.arange(50.0), zlib=True)
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(lambda _: extract(path).data["mean"], range(32))) == {24.5}

    def test_reading_stops_at_the_deadline(self):
        context = Context(attach(at_a_point([1.0])), deadline=time.monotonic() - 1)
        with pytest.raises(ToolError, match="took too long"):
            run_tool("extract_grid", {"name": "grid", "variable": "v"}, context)

    def test_a_description_gives_the_coverage_and_no_unweighted_mean(self):
        axes = {"time": [0, 1], "level": [850, 500], "lat": [0.0, 60], "lon": [0.0, 10]}
        output = describe_grid(attach(write(np.ones((2, 2, 2, 2)), axes, {"units": "K"}))[0])
        for part in ("[K]", "0°N to 60°N", "level: 850, 500", "2000-01-01 to 2000-01-02"):
            assert part in output.text
        assert "mean" not in json.dumps(output.data)

    def test_a_description_stays_short(self):
        wide = xr.Dataset({f"v{i}": (f"x{i}", np.arange(999.0)) for i in range(300)})
        assert len(describe_grid(attach({"wide": wide})[0]).text) < 5000
