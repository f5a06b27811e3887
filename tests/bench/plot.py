"""The headline rates as a bar chart in SVG."""

from html import escape

from report import number
from results import RELEASE, Run, Sheet

PANELS = ["http", "batches", "sequence", "redis", "library"]
WIDTH, LABEL_WIDTH, BAR_WIDTH, LINE = 800, 250, 330, 20
# Middle tones, which show on a white page and on a dark one.
TEXT, LEAFD, BASELINE = "#757d88", "#2f9e62", "#98a0ab"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 14}" {style}>{escape(words)}</text>'


def rectangle(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y + 3}" width="{width:.1f}" height="14" rx="2" fill="{colour}"/>'


def bar(run: Run, y: int, longest: float) -> list[str]:
    length = max(1, BAR_WIDTH * run.ids_per_second() / longest)
    return [text(LABEL_WIDTH - 8, y, run.name, 'text-anchor="end"'),
            rectangle(LABEL_WIDTH, y, length, BASELINE if run.is_baseline() else LEAFD),
            text(LABEL_WIDTH + length + 6, y,
                 number(run.ids_per_second()) + " †" * run.tool_saturated()),
            text(WIDTH - 10, y, number(run.cpu_ns_per_id()), 'text-anchor="end"')]


def draw(sheets: dict[str, Sheet]) -> str:
    shapes = [rectangle(10, 6, 14, LEAFD), text(30, 6, "leafd"),
              rectangle(80, 6, 14, BASELINE), text(100, 6, "baseline"),
              text(LABEL_WIDTH, 6, "IDs a second († load tool saturated)"),
              text(WIDTH - 10, 6, "server CPU ns per ID", 'text-anchor="end"')]
    y = 6
    for sheet in (sheets[name] for name in PANELS if name in sheets):
        y += LINE + 14
        shapes.append(text(10, y, sheet.title, 'font-weight="bold" font-size="14"'))
        runs = [run for run in sheet.runs if not run.name.startswith(RELEASE)]
        for run in runs:
            y += LINE
            shapes += bar(run, y, max(each.ids_per_second() for each in runs))
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {y + 30}" '
        f'font-family="sans-serif" font-size="13" fill="{TEXT}" role="img">',
        "<title>IDs a second, beside the baselines; each group has its own scale</title>",
        *shapes, "</svg>\n"])
