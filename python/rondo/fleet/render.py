"""Writes the fleet view's HTML page, which shares its style sheet and script with `rondo report`."""

import html
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import _darshan
from .clusters import Branch
from .features import AMOUNTS, EFFICIENCIES, SHARES
from .jobs import Skipped, printable

_ROWS = 6
_MOST_SKIPPED = 500
_HEAD = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,"><title>Rondo: a site's jobs</title>"""


def _text(value: object) -> str:
    text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(value))
    return html.escape(text if len(text) <= 200 else f"{text[:80]}\N{HORIZONTAL ELLIPSIS}{text[-120:]}")


def _count(value: float) -> str:
    return f"{value:,.0f}"


def _percent(share: float) -> str:
    return f"{share:.0%}"


def _bytes(value: float) -> str:
    power = min(int(math.log(max(value, 1), 1024) + 0.004), 6)
    return f"{value / 1024**power:.3g} {' KMGTPE'[power]}iB".replace("  iB", " B")


def _rate(value: float) -> str:
    return f"{_bytes(value)}/s"


def _seconds(value: float) -> str:
    return f"{value:,.0f} s" if value >= 100 else f"{value:.3g} s" if value >= 0.9995 else f"{value * 1e3:.3g} ms"


_IN_WORDS: dict[str, Callable[[float], str]] = dict.fromkeys(EFFICIENCIES, _percent)
_IN_WORDS |= {"bytes": _bytes, "files": _count, "ranks": _count, "seconds": _seconds, "throughput": _rate}
Column = tuple[str, Callable[[float], str] | None]


def _cell(value: Any, in_words: Callable[[float], str] | None) -> str:
    if in_words is None:
        return f'<td class="t{" long" if len(str(value)) > 24 else ""}">{_text(value)}</td>'
    return '<td data-v="-1">&ndash;</td>' if pd.isna(value) else f'<td data-v="{value:.9g}">{in_words(value)}</td>'


def _table(title: str, columns: Sequence[Column], rows: Iterable[Sequence[Any]]) -> str:
    """A column has a heading and a function that formats its numbers, or None if it holds text."""
    head = "".join(f"<th{' class=t' if words is None else ''}>{name}</th>" for name, words in columns)
    body = "".join(f"<tr>{''.join(_cell(v, c[1]) for v, c in zip(row, columns, strict=True))}\n" for row in rows)
    table = f'<div class="wide"><table class="sortable"><thead><tr>{head}</thead><tbody>{body}</tbody></table></div>'
    return f"<figure><figcaption>{title}</figcaption>{table if body else '<p class=note>None.</p>'}</figure>\n"


def _chart(title: str, legend: Sequence[str], width: int, height: float, marks: Iterable[str]) -> str:
    keys = "".join(f'<span><i class="c{index}"></i>{name}</span>' for index, name in enumerate(legend))
    svg = f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{title}">{"".join(marks)}</svg>'
    return f'<figure><figcaption>{title}</figcaption><div class="legend">{keys}</div>{svg}</figure>\n'


def _label(x: float, y: float, text: str, anchor: str = "end") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'


def _bar(x: float, y: float, width: float, colour: int, tooltip: str) -> str:
    size = f'x="{x:.1f}" y="{y:.1f}" width="{max(width, 1.5):.1f}" height="12"'
    return f'<rect {size} class="c{colour}"><title>{tooltip}</title></rect>'


def _share_ranges(jobs: pd.DataFrame) -> str:
    left, scale, marks = 250, 150, []
    for row, (name, title) in enumerate(SHARES.items()):
        low, middle, high = jobs[name].quantile([0.05, 0.5, 0.95])
        y, tooltip = 17 * row, f"{title}: {low:.0%} to {high:.0%}, median {middle:.0%}"
        marks += [_label(left - 6, y + 10, title), _bar(left, y, scale, 3, tooltip)]
        marks += [_bar(left + scale * low, y, scale * (high - low), 0, tooltip)]
        marks += [_bar(left + scale * middle - 1, y, 2, 1, tooltip), _label(436, y + 10, _percent(middle))]
    return _chart("Shares, from 0 to 100%", ["5th to 95th percentile", "median"], 440, 17 * len(SHARES), marks)


def _access_sizes(jobs: pd.DataFrame) -> str:
    reads, writes = (np.sum(jobs[name].tolist(), axis=0) for name in ("reads_by_size", "writes_by_size"))
    scale, marks = 250 / max(1, max(reads + writes)), []
    for row, size in enumerate(_darshan.SIZE_LABELS):
        x, y, label = 90.0, 20 * row, size if size == "more" else f"to {size}"
        for colour, (verb, count) in enumerate([("reads", reads[row]), ("writes", writes[row])]):
            marks += [_bar(x, y, count * scale, colour, f"{label}: {count:,.0f} {verb}")] if count else []
            x += count * scale
        marks += [_label(84, y + 10, label), _label(x + 6, y + 10, _count(reads[row] + writes[row]), "start")]
    return _chart("POSIX accesses by size", ["read", "write"], 440, 20 * len(_darshan.SIZE_LABELS), marks)


def _commonest(jobs: pd.DataFrame, column: str) -> str:
    groups = jobs.groupby(column).agg(jobs=("path", "size"), bytes=("bytes", "sum"), time=("io_seconds", "sum"))
    title = f"{column.capitalize()}s" + (f" ({_ROWS} of {len(groups):,})" if len(groups) > _ROWS else "")
    columns: list[Column] = [(column.capitalize(), None), ("Jobs", _count), ("Bytes", _bytes), ("I/O time", _seconds)]
    return _table(title, columns, groups.nlargest(_ROWS, "jobs").itertuples())


def _findings(jobs: pd.DataFrame) -> str:
    each = jobs[["path", "findings", "scores", "seconds_lost"]].explode(["findings", "scores", "seconds_lost"]).dropna()
    rules = each.astype({"scores": float, "seconds_lost": float}).groupby("findings")
    sums = rules.agg(jobs=("path", "nunique"), score=("scores", "median"), lost=("seconds_lost", "sum"))
    columns: list[Column] = [("Rule", None), ("Jobs", _count), ("Median score", "{:.2f}".format), ("Lost", _seconds)]
    return _table("Common findings", columns, sums.nlargest(_ROWS, "jobs").itertuples())


def _amounts(jobs: pd.DataFrame) -> str:
    def quantiles(name: str) -> list[str]:
        return ["unknown" if pd.isna(each) else _IN_WORDS[name](each) for each in jobs[name].quantile([0, 0.5, 1])]

    columns: list[Column] = [("For a job", None), ("Least", None), ("Median", None), ("Most", None)]
    rows = ([title, *quantiles(name)] for name, title in (AMOUNTS | EFFICIENCIES).items())
    return _table("Amounts and efficiencies", columns, rows).replace(' class="sortable"', "")


def _slowest(jobs: pd.DataFrame) -> str:
    worst = jobs.sort_values("io_seconds", ascending=False).head(_ROWS)
    worst = worst.assign(first=[next(iter(rules), "") for rules in worst["findings"]])
    columns: list[Column] = [("Trace", None), ("User", None), ("Ranks", _count), ("Run time", _seconds)]
    columns += [("I/O time", _seconds), ("Bytes", _bytes), ("Throughput", _rate), ("First finding", None)]
    shown = worst[["path", "user", "ranks", "seconds", "io_seconds", "bytes", "throughput", "first"]]
    return _table("Slowest jobs, by their slowest rank's I/O time", columns, shown.itertuples(index=False))


def _least_efficient(jobs: pd.DataFrame) -> str:
    """Ranks jobs by the core time that they spend in MPI, since a site gains most from those."""
    jobs = jobs.assign(lost=(1 - jobs["parallel_efficiency"]) * jobs["seconds"] * jobs["ranks"]).dropna(subset="lost")
    worst = jobs.nlargest(_ROWS, "lost")
    worst = worst.assign(first=[next(iter(rules), "") for rules in worst["findings"]])
    columns: list[Column] = [("Trace", None), ("User", None), ("Ranks", _count), ("Lost on all ranks", _seconds)]
    columns += [*((title.capitalize(), _percent) for title in EFFICIENCIES.values()), ("First finding", None)]
    shown = worst[["path", "user", "ranks", "lost", *EFFICIENCIES, "first"]].itertuples(index=False)
    return _table("Least efficient jobs, by the time that their ranks lose", columns, shown) if len(worst) else ""


def _name(cluster: int, jobs: pd.DataFrame) -> str:
    applications = jobs["application"].value_counts().index
    which = _text(", ".join(name[:24] for name in applications[:2]) + (", ..." if len(applications) > 2 else ""))
    title = "In no cluster" if cluster < 0 else f"Cluster {cluster}"
    return f"{title}: {len(jobs):,} job{'s' * (len(jobs) != 1)} of {which}"


def _section(cluster: int, jobs: pd.DataFrame) -> str:
    figures = _commonest(jobs, "application") + _commonest(jobs, "user") + _share_ranges(jobs) + _access_sizes(jobs)
    figures += _amounts(jobs) + _findings(jobs)
    heading = f'<section id="cluster{cluster}"><h2>{_name(cluster, jobs)}</h2>'
    return f'{heading}<div class="figures">{figures}</div><br>{_slowest(jobs)}<br>{_least_efficient(jobs)}</section>\n'


def _tree(root: Branch, clusters: dict[int, pd.DataFrame]) -> str:
    rows = {cluster: 24 * row + 12 for row, cluster in enumerate(root.leaves())}
    span, bottom, most, marks = 300, 24 * len(rows) + 4, max(map(len, clusters.values())), []

    def draw(branch: Branch) -> tuple[float, float]:
        x = 10 + span * (1 - branch.distance / (root.distance or 1))
        if branch.cluster is not None:
            jobs, y = clusters[branch.cluster], rows[branch.cluster]
            name, width = _name(branch.cluster, jobs), 140 * len(jobs) / most
            link = _bar(x + 4, y - 6, width, 0, name) + _label(x + 10 + width, y + 4, name, "start")
            marks.append(f'<a href="#cluster{branch.cluster}">{link}</a>')
            return x, y
        ends = [draw(part) for part in branch.parts]
        path = f"M{x:.1f} {ends[0][1]}V{ends[-1][1]}" + "".join(f"M{x:.1f} {y}H{end:.1f}" for end, y in ends)
        marks.append(f'<path d="{path}" class="axis"><title>they join at {branch.distance:.2f}</title></path>')
        return x, (ends[0][1] + ends[-1][1]) / 2

    draw(root)
    if root.parts:
        marks += [f'<path d="M10 {bottom}h{span}" class="axis"/>', _label(span + 10, bottom + 13, "0")]
        marks += [_label(10, bottom + 13, f"{root.distance:.2f}", "start")]
        marks += [_label(span / 2 + 10, bottom + 13, "distance at which they join", "middle")]
    return _chart("Clusters that join further right are more alike", ["jobs"], 880, bottom + 18, marks)


def page(directory: Path, jobs: pd.DataFrame, root: Branch | None, skipped: Skipped) -> str:
    clusters = {number: jobs[jobs["cluster"] == number] for number in [*range(jobs["cluster"].max() + 1), -1]}
    facts = {
        "Jobs": _count(len(jobs)),
        "Clusters": _count(len(clusters) - 1),
        "In no cluster": _count(len(clusters[-1])),
        "Users": _count(jobs["user"].nunique()),
        "Applications": _count(jobs["application"].nunique()),
        "Read and written": _bytes(jobs["bytes"].sum()),
        "Skipped": _count(len(skipped)),
    }
    style, script = (Path(__file__).with_name(name).read_text() for name in ("report.css", "report.js"))
    parts = [_HEAD, f"<style>\n{style}</style></head><body><h1>{_text(printable(directory))}</h1><dl class=job>"]
    parts += [f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in facts.items()]
    parts += ['</dl><section id="tree"><h2>The cluster tree</h2>']
    parts += [_tree(root, clusters) if root else "<p class=note>Too few jobs are alike to make a cluster.</p>"]
    parts += ["</section>", *(_section(number, members) for number, members in clusters.items() if len(members))]
    if skipped:
        title = f"The first {_MOST_SKIPPED}" if len(skipped) > _MOST_SKIPPED else ""
        listing = _table(title, [("Trace", None), ("Why", None)], skipped[:_MOST_SKIPPED])
        parts += [f'<section id="skipped"><h2>Skipped</h2>{listing}</section>']
    return "\n".join([*parts, f"<script>\n{script}</script></body></html>\n"])
