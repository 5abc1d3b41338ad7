"""What a scenario reports, and how it is printed."""

from collections.abc import Mapping, Sequence

import attrs
import rich.box
import rich.table


@attrs.frozen
class Column:
    heading: str
    figures: Mapping[str, float]  # by row
    decimals: int = 0
    against: Sequence[str] = ()  # rows to give ratios to, where they were measured


@attrs.frozen
class Table:
    title: str
    columns: Sequence[Column]


def compared(title: str, rows: Mapping[str, Mapping[str, float]]) -> Table:
    """Each row has figures for the same two subjects. The ratio is the second's to the first's."""
    first, second = subjects = next(iter(rows.values()))
    columns = [Column(name, {row: figures[name] for row, figures in rows.items()}, 1) for name in subjects]
    ratios = {row: figures[second] / figures[first] for row, figures in rows.items()}
    return Table(title, [*columns, Column("ratio", ratios, 2)])


def render(table: Table) -> rich.table.Table:
    rows = list(dict.fromkeys(row for column in table.columns for row in column.figures))
    shown = rich.table.Table(title=table.title, box=rich.box.SIMPLE_HEAD, padding=0)
    shown.add_column(no_wrap=True)
    cells: list[dict[str, str]] = []
    for column in table.columns:
        figures = column.figures
        shown.add_column(column.heading, justify="right")
        cells.append({row: f"{figure:,.{column.decimals}f}" for row, figure in figures.items()})
        for base in filter(figures.get, column.against):
            shown.add_column(f"ratio to\n{base}", justify="right")
            cells.append({row: f"{figure / figures[base]:.2f}" for row, figure in figures.items()})
    for row in rows:
        shown.add_row(row, *(cell.get(row, "") for cell in cells))
    return shown
