"""An extraction as words for the model, and as data for programs."""

from dataclasses import dataclass

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.grids.cells import Cells
from inquiro.tools.grids.dataset import Field
from inquiro.tools.grids.levels import Levels
from inquiro.tools.grids.positions import east, north, signed
from inquiro.tools.grids.quantity import Unit
from inquiro.tools.grids.series import Series
from inquiro.tools.grids.table import series_table
from inquiro.tools.grids.times import Period, Times
from inquiro.tools.grids.unusual import against_record, against_season
from inquiro.tools.output import Json, Output, Table, number

MAX_SHOWN = 31  # steps listed one by one


@dataclass(frozen=True)
class Extraction:
    field: Field
    cells: Cells
    placed: bool  # whether the cells have positions
    levels: list[tuple[Levels, int]]
    times: Times | None
    period: Period
    series: Series
    whole: bool  # whether the series runs through the whole record, or only the period


def report(found: Extraction, table_name: str) -> Output:
    return _Report(found).output(table_name)


class _Report:
    """Each part adds its lines and its data."""

    def __init__(self, found: Extraction) -> None:
        self.found, self.unit = found, Unit.of(found.field)
        self.means = found.series.means / self.unit.divisor
        self.own = self.means[found.period.steps]
        self.lines: list[str] = []
        self.data: Json = {"variable": found.field.name, "units": self.unit.name}

    def output(self, table_name: str) -> Output:
        times, table = self.found.times, None
        what = self._selection()
        if np.isnan(self.own).all():
            raise ToolError(f"Every value is missing (masked, or never written) for {what}.")
        self._caveats()
        result = self._mean()
        if times and len(self.own) > 1:
            result += f"; {self._extremes(times)}"
        self.lines.append(f"{result}.")
        if self.found.cells.count > 1:
            self._single_cells()
        if times:
            self._changes(times)
            self._comparisons(times)
            table = self._table(times, table_name)
        text = "\n".join([f"{what}.", *self.lines])
        return Output(text, self.data, finding=f"{what}. {result}.", evidence=text, table=table)

    def _selection(self) -> str:
        found, cells = self.found, self.found.cells
        title = f" ({found.field.title[:200]})" if found.field.title else ""
        parts = [found.field.name + title]
        if found.placed:
            parts[0] += f" {'at' if cells.count == 1 else 'over'} {cells}"
            self.data["cells"] = cells.count
            self.data["lat"] = cells.rows.degrees.tolist()
            self.data["lon"] = [signed(lon) for lon in cells.columns.degrees]
        self.data["levels"] = {axis.name: axis.labels[i] for axis, i in found.levels}
        parts += [f"{axis.name} {axis.labels[i]} {axis.unit}".rstrip() for axis, i in found.levels]
        if times := found.times:
            steps = found.period.steps
            parts.append(times.span(steps))
            if len(self.own) > 1:
                parts[-1] += f" ({len(self.own)} steps of {times.spacing()}{times.oddity})"
            first, last = times.label(steps.start), times.label(steps.stop - 1)
            self.data |= {"start": first, "end": last, "steps": len(self.own)}
            self.data["calendar"] = times.calendar
        return ", ".join(parts)

    def _caveats(self) -> None:
        found, times = self.found, self.found.times
        self.lines += found.cells.notes
        if times and found.period.clipped:
            covers = f", which covers {times.span()}," if found.whole else ""
            self.lines.append(f"Part of the period is outside the file{covers} and is left out.")
        if times and times.note:
            self.lines.append(times.note)
        if codes := ", ".join(map(number, found.series.codes)):
            self.lines.append(f"Taken as an undeclared missing-value code: {codes}.")
        counts = found.series.counts[found.period.steps]
        self.data["values"] = used = int(counts.sum())
        self.data["missing"] = missing = found.cells.count * len(counts) - used
        if missing:
            self.lines.append(f"Missing and left out: {missing} of {used + missing} values.")
        if counts[counts > 0].min() < counts.max():
            self.lines.append(
                f"Steps have from {counts[counts > 0].min()} to {counts.max()} cells with values, "
                "so some of the change between them comes from which cells those are."
            )

    def _mean(self) -> str:
        self.data["mean"] = mean = float(np.nanmean(self.own))
        word = "Mean" if len(self.own) > 1 else "Value"
        word = "Area-weighted mean" if self.found.cells.count > 1 else word
        return f"{word} {self.unit.level(mean)}"

    def _extremes(self, times: Times) -> str:
        parts = []
        for word, find in (("minimum", np.nanargmin), ("maximum", np.nanargmax)):
            step = self.found.period.steps.start + find(self.own)
            self.data[word] = {"value": self.means[step], "time": times.label(step)}
            parts.append(f"{word} {self.unit.level(self.means[step])} on {times.label(step)}")
        return ("the area mean's " if self.found.cells.count > 1 else "") + "; ".join(parts)

    def _single_cells(self) -> None:
        found, parts = self.found, []
        for word, cell in (("lowest", found.series.lowest), ("highest", found.series.highest)):
            assert cell  # there is at least one value
            value = cell.value / self.unit.divisor
            lat, lon = found.cells.rows.degrees[cell.row], found.cells.columns.degrees[cell.column]
            parts.append(f"{word} {self.unit.level(value)} at {north(lat)} {east(lon)}")
            self.data[f"{word}_cell"] = entry = {"value": value, "lat": lat, "lon": signed(lon)}
            if found.times:
                entry["time"] = found.times.label(cell.step)
                parts[-1] += f" on {entry['time']}"
        self.lines.append(f"Single cells: {'; '.join(parts)}.")

    def _changes(self, times: Times) -> None:
        steps, parts = self.found.period.steps, []
        changes = np.diff(self.own)
        changes[np.diff(times.days[steps]) > 1.5 * times.step] = np.nan  # a gap is not a step
        for word, sign in (("fall", -1), ("rise", 1)):
            if (sign * changes > 0).any():
                at = int(np.nanargmax(sign * changes))
                begin, end = times.label(steps.start + at), times.label(steps.start + at + 1)
                self.data[f"sharpest_{word}"] = {"change": changes[at], "from": begin, "to": end}
                parts.append(f"{word} {self.unit.amount(abs(changes[at]))} from {begin} to {end}")
        if parts:
            self.lines.append(f"Sharpest change in one step: {'; '.join(parts)}.")

    def _comparisons(self, times: Times) -> None:
        if not self.found.whole:
            self.lines.append("The whole record is too large to compare with; try a smaller box.")
        elif len(self.own) < len(self.means):
            for key, compare in (("same_season", against_season), ("record", against_record)):
                if result := compare(self.means, times, self.found.period, self.unit):
                    self.lines.append(result[0])
                    self.data[key] = result[1]

    def _table(self, times: Times, name: str) -> Table:
        steps = self.found.period.steps
        if 1 < len(self.own) <= MAX_SHOWN:
            values = ("missing" if np.isnan(value) else number(value) for value in self.own)
            labels = map(times.label, range(steps.start, steps.stop))
            pairs = map(" ".join, zip(labels, values, strict=True))
            self.lines.append(f"Steps: {'; '.join(pairs)}.")
        table, summary = series_table(
            name, self.found.field.name, self.unit, times, steps, self.own
        )
        self.lines.append(summary)
        self.data["table"] = name
        return table
