"""Results as one page, which loads nothing else and runs no script."""

from xml.etree.ElementTree import Element, tostring

from netproof.report import charts, plain, verdicts
from netproof.report.charts import add
from netproof.report.verdicts import Metric
from netproof.results import Results, Run

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1f2328; background: #fff;
       max-width: 70rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d8dee4; }
.wide { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .6rem; text-align: right; white-space: nowrap; }
th:first-child, td:first-child { text-align: left; white-space: normal; min-width: 14rem; }
tr + tr { border-top: 1px solid #eaeef2; }
svg { max-width: 100%; height: auto; margin-right: 2rem; }
td svg { display: block; max-width: none; margin: 0; }
.better { color: #1a7f37; } .worse { color: #cf222e; } .better, .worse { font-weight: 600; }
"""
SCALE = f"1/{10**charts.DECADES:,} to {10**charts.DECADES:,}x"


def _table(parent: Element, metrics: list[Metric], sides: list[str]) -> None:
    table = add(add(parent, "div", class_="wide"), "table")
    row = add(table, "tr")
    for heading in ("metric", *plain.headings(sides), SCALE):
        add(row, "th", heading, scope="col")
    for metric in metrics:
        row = add(table, "tr")
        add(row, "td", plain.label(metric))
        for cell in plain.cells(metric, sides):
            add(row, "td", cell, class_=cell if cell in charts.VERDICT_COLOURS else "")
        charts.ratio_bar(add(row, "td"), metric)


def _scenario(body: Element, runs: list[Run], metrics: list[Metric], sides: list[str]) -> None:
    add(body, "h2", runs[0]["scenario"])
    if runs[0]["topology"]:
        charts.topology(body, runs[0]["topology"])
    if checks := plain.describe_checks(runs, sides):
        add(body, "pre", "\n".join(checks))
    if metrics:
        _table(body, metrics, sides)
    drawn = [(run["side"], each) for run in runs for each in run["curves"]]
    for name in dict.fromkeys(each["name"] for _, each in drawn):
        charts.curves(
            body,
            {
                side: [each for own, each in drawn if (own, each["name"]) == (side, name)]
                for side in sides
            },
        )


def render(results: Results) -> str:
    metrics = verdicts.judge(results)
    before, after = results["compared"]
    title = f"netproof: {after} against {before}"
    page = Element("html", lang="en")
    head, body = add(page, "head"), add(page, "body")
    add(head, "meta", charset="utf-8")
    add(head, "meta", http_equiv="Content-Security-Policy", content=POLICY)
    add(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    add(head, "title", title)
    add(head, "style", STYLE)

    add(body, "h1", title)
    for line in [*plain.opening(results, metrics), f"Started {results['started']}."]:
        add(body, "p", line)
    for scenario, runs in plain.scenarios_of(results).items():
        own = [each for each in metrics if each.scenario == scenario]
        _scenario(body, runs, own, plain.sides_of(results, runs))
        if shifts := plain.describe_shifts(results, scenario, own):
            add(body, "pre", "\n".join(shifts), class_="wide")
    for heading, lines in (
        ("Lint", plain.describe_lint(results)),
        ("Patch by patch", plain.describe_series(results)),
    ):
        if lines:
            add(body, "h2", heading)
            add(body, "pre", "\n".join(lines), class_="wide")

    add(body, "h2", "Kernels and method")
    add(body, "pre", "\n".join(plain.describe_kernels(results)), class_="wide")
    for side, kernel in {run["side"]: run["kernel"] for run in results["runs"]}.items():
        if kernel["patches"]:
            details = add(body, "details")
            add(details, "summary", f"The patches of {side}")
            add(details, "pre", "\n".join(kernel["patches"]), class_="wide")
    for note in plain.notes(results, metrics):
        add(body, "p", note)
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"
