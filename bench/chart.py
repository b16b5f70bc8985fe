"""Draws the ratios as bars on a logarithmic axis."""

import math
from pathlib import Path
from xml.sax.saxutils import escape


def draw(ratios: dict[str, float], path: Path) -> None:
    def place(ratio: float) -> float:
        return 190 + 65 * math.log2(ratio)

    bottom = 40 + 26 * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="640" height="{bottom + 30}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="22" font-weight="bold">Speed of tfdsl over the fastest peer</text>',
    ]
    for tick in (0.5, 1, 2, 4, 8, 16, 32, 64):
        colour = "#333" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{place(tick):.0f} 34V{bottom}" stroke="{colour}"/>')
        parts.append(f'<text x="{place(tick) - 8:.0f}" y="{bottom + 18}">{tick}x</text>')
    for number, (name, ratio) in enumerate(ratios.items()):
        y = 52 + 26 * number
        bar = f"M{place(1):.0f} {y}H{place(ratio):.1f}"
        parts.append(f'<text x="10" y="{y + 4}">{escape(name)}</text>')
        parts.append(f'<path d="{bar}" stroke="#2a6fb0" stroke-width="16"/>')
        parts.append(f'<text x="{place(max(ratio, 1)) + 6:.0f}" y="{y + 4}">{ratio:.2f}</text>')
    path.write_text("\n".join([*parts, "</svg>\n"]))
