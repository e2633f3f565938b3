"""A bar chart of the standard files' times, as SVG."""

from html import escape

from bench.model import Result
from bench.report import milliseconds

WIDTH, LEFT, LONGEST_BAR = 720, 130, 500
TOP, LINE, BAR = 52, 22, 16
PRODUCT_COLOUR, PEER_COLOUR = "#2563a8", "#a3abb5"


def _text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(content)}</text>'


def draw(title: str, results: list[Result]) -> str:
    slowest = max(each.seconds for result in results for each in result.measured.values())
    elements = [_text(12, 24, title, 'font-size="15" font-weight="bold"')]
    y = TOP
    for result in results:
        elements.append(_text(12, y, result.case.name, 'font-weight="bold"'))
        for job in result.case.jobs:
            y += LINE
            seconds = result.measured[job.name].seconds
            length = LONGEST_BAR * seconds / slowest
            colour = PRODUCT_COLOUR if job.is_product else PEER_COLOUR
            elements += [
                _text(LEFT - 8, y, job.name, 'text-anchor="end"'),
                f'<rect x="{LEFT}" y="{y - BAR + 3}" width="{length:.1f}" height="{BAR}" '
                f'fill="{colour}"/>',
                _text(LEFT + length + 6, y, f"{milliseconds(seconds)} ms"),
            ]
        y += LINE + 10
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y - BAR}" '
            'font-family="sans-serif" font-size="13" fill="#1f2328">',
            '<rect width="100%" height="100%" fill="white"/>',
            *elements,
            "</svg>\n",
        ]
    )
