"""Render a scene as an image for print, with Matplotlib and no browser."""

import cmath
import math
import re
import textwrap
import warnings
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager, patheffects
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import (
    EllipseCollection,
    PatchCollection,
    PathCollection,
    PolyCollection,
)
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle
from matplotlib.path import Path as Curve
from matplotlib.textpath import text_to_path
from PIL import Image

from analysis.errors import UserError
from exports.maps.colours import GREY, LAND_COLOURS, MUTED_COLOUR, TEXT_COLOUR, TIE_COLOUR
from exports.maps.heading import Heading
from exports.maps.layouts.labels import estimate_text_width
from exports.maps.options import DrawingOptions
from exports.maps.scene import HEIGHT, WIDTH, Dot, Scene
from exports.maps.status_marks import StatusMark, group_by_mark
from exports.output.atomic_write import replace_atomically

MAX_PIXELS = 200_000_000

_MM_PER_INCH = 25.4
_MARGIN = 14
_MAX_UNLOCATED_NAMES = 40
# Fonts with Arial's metrics first, as label layout assumes them. The rest cover other scripts.
_FONTS = (
    "Arial", "Liberation Sans", "Helvetica", "DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP",
    "Arial Unicode MS", "Hiragino Sans", "WenQuanYi Zen Hei", "Noto Sans Devanagari",
    "Noto Sans Thai",
)  # fmt: skip
_MISSING_GLYPH = re.compile(r"Glyph (\d+) .* missing from font")
_UNDATED_METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def render_map_image(
    scene: Scene, heading: Heading, options: DrawingOptions, path: Path
) -> set[str]:
    """Write `scene` to `path`, in the format of its suffix. Return characters with no glyph."""
    _register_new_fonts()
    installed_fonts = set(font_manager.get_font_names())
    script_fonts = sorted(name for name in installed_fonts if name.startswith("Noto Sans"))
    fonts = dict.fromkeys(name for name in (*_FONTS, *script_fonts) if name in installed_fonts)
    style: Any = {
        "font.family": [*fonts, "sans-serif"],
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "issuespider",
        "pdf.fonttype": 42,  # journals refuse Type 3
    }
    with (
        mpl.rc_context(mpl.rcParamsDefault | style),
        warnings.catch_warnings(record=True) as caught_warnings,
    ):
        warnings.simplefilter("always")
        figure = _MapFigure(options.width, options.font_scale)
        top = figure.draw_heading(heading)
        figure.draw_scene(scene)
        bottom = figure.draw_legend(scene, heading)
        figure.save_image(path, top, bottom, options.dpi)
    matches = (_MISSING_GLYPH.match(str(warning.message)) for warning in caught_warnings)
    return {chr(int(match[1])) for match in matches if match}


def _register_new_fonts() -> None:
    """Add the fonts installed since Matplotlib built its font cache, which it never refreshes."""
    cached_paths = {font.fname for font in font_manager.fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - cached_paths):
        with suppress(OSError, RuntimeError):  # an unreadable or bitmap font
            font_manager.fontManager.addfont(path)


class _MapFigure:
    """A figure in canvas units, with the heading above the canvas and the legend below it."""

    def __init__(self, width_mm: float, font_scale: float) -> None:
        self._small_font_size = max(12, 11 * font_scale)  # the size of the legend and the caption
        self._inches_per_unit = width_mm / _MM_PER_INCH / (WIDTH + 2 * _MARGIN)
        self._points_per_unit = self._inches_per_unit * 72
        self._figure = Figure()
        self._axes = self._figure.add_axes((0, 0, 1, 1))
        self._axes.set_axis_off()

    def draw_heading(self, heading: Heading) -> float:
        """Draw `heading`, and return the y coordinate of the figure's top."""
        small_size, large_size = self._small_font_size, max(22, self._small_font_size * 1.45)
        lines = [
            (line, large_size, TEXT_COLOUR, "bold")
            for line in self._wrap_text(heading.title, large_size * 1.1)
        ]
        for text in (heading.byline, heading.settings):
            lines += [
                (line, small_size, MUTED_COLOUR, "normal")
                for line in self._wrap_text(text, small_size)
            ]
        y = top = -8 - sum(size * 1.35 for _, size, _, _ in lines)
        for line, size, colour, weight in lines:
            y += size * 1.35
            self._draw_text(0, y - size * 0.35, line, size, color=colour, weight=weight)
        return top - _MARGIN

    def draw_scene(self, scene: Scene) -> None:
        axes = self._axes
        if scene.land:
            outlines, fill_colours = zip(
                *((ring, LAND_COLOURS[has_sites]) for ring, has_sites in scene.land), strict=True
            )
            land = PolyCollection(outlines, facecolors=fill_colours, edgecolors="white", zorder=0)
            land.set_linewidth(0.6 * self._points_per_unit)
            axes.add_collection(land)
            land.set_clip_path(Rectangle((0, 0), WIDTH, HEIGHT, transform=axes.transData))
        by_width = defaultdict(list)
        for tie in scene.visible_ties:
            by_width[scene.arrows[tie].width].append(scene.arrows[tie])
        for width, arrows in by_width.items():
            codes = [Curve.MOVETO, Curve.CURVE3, Curve.CURVE3]
            curves = PathCollection([Curve(arrow.curve, codes) for arrow in arrows], zorder=1)
            curves.set(
                facecolor="none", edgecolor=TIE_COLOUR, linewidth=width * self._points_per_unit
            )
            curves.set_alpha(scene.tie_opacity * 0.85)  # opacity accumulates where curves cross
            heads = PolyCollection([arrow.head for arrow in arrows], zorder=2, linewidths=0)
            heads.set(facecolor=TIE_COLOUR, alpha=min(scene.tie_opacity * 1.6, 1))
            axes.add_collection(curves)
            axes.add_collection(heads)
        for category in next(iter(scene.colour_schemes.values())):
            if category.nodes:
                self._draw_nodes(scene, category.nodes, category.colour)
        for mark, indices in group_by_mark(scene.graph):
            self._draw_status_marks(mark, [scene.dots[index] for index in indices])
        self._draw_labels(scene)

    def _draw_status_marks(self, mark: StatusMark, dots: list[Dot]) -> None:
        holes = [Circle((x, y), radius * mark.hole_radius) for x, y, radius in dots]
        self._axes.add_collection(PatchCollection(holes, fc="white", lw=0, zorder=3.1))
        shapes = [
            np.array(polygon) * radius + (x, y) for x, y, radius in dots for polygon in mark.symbol
        ]
        self._axes.add_collection(PolyCollection(shapes, fc=TEXT_COLOUR, lw=0, zorder=3.2))

    def _draw_nodes(self, scene: Scene, indices: list[int], colour: str) -> None:
        dots = np.array([scene.dots[index] for index in indices])
        seeds = [scene.graph.nodes[index].is_seed for index in indices]
        discs = EllipseCollection(
            2 * dots[:, 2],
            2 * dots[:, 2],
            0,
            units="xy",
            offsets=dots[:, :2],
            offset_transform=self._axes.transData,
            facecolors=colour,
            edgecolors=[TEXT_COLOUR if is_seed else "white" for is_seed in seeds],
            linewidths=[(1.5 if is_seed else 0.7) * self._points_per_unit for is_seed in seeds],
            zorder=3,
        )
        self._axes.add_collection(discs)

    def _draw_labels(self, scene: Scene) -> None:
        halo = [patheffects.Stroke(linewidth=2.6 * self._points_per_unit, foreground="white")]
        for node, text, size, x, y, x_direction, y_direction, angle in scene.labels[1]:
            offset = size * (0.27 + 0.55 * y_direction) * 1j * cmath.rect(1, math.radians(angle))
            size *= min(
                estimate_text_width(text, size) / (self._measure_text(text, size) or 1), 1
            )  # shrink the label if the font is wider than estimated
            align = ("right", "center", "left")[x_direction + 1]
            draw_text = partial(
                self._draw_text, x + offset.real, y + offset.imag, text, size, ha=align
            )
            draw_text = partial(draw_text, rotation=-angle, rotation_mode="anchor")
            draw_text(color="white", path_effects=halo, zorder=4)
            draw_text(color=TEXT_COLOUR, url=scene.graph.nodes[node].url or None, zorder=5)

    def draw_legend(self, scene: Scene, heading: Heading) -> float:
        """Draw the legend and captions of `scene`, and return the y coordinate of the bottom."""
        size = self._small_font_size
        entries: list[tuple[str, float, str, str]] = []
        categories = next(iter(scene.colour_schemes.values()))
        if not scene.land:
            entries += [
                (f"{name} ({len(indices):,})", size / 2, fill, "none")
                for name, fill, indices in categories
            ]
        if any(node.is_seed for node in scene.graph.nodes):
            entries.append(("seed", size / 2, "none", TEXT_COLOUR))
        marks = {
            len(entries) + index: mark for index, (mark, _) in enumerate(group_by_mark(scene.graph))
        }
        entries += [(mark.label, size * 0.6, GREY, "none") for mark in marks.values()]
        if scene.dots:
            entries.append((f"Area shows {scene.size_name}:", 0, "none", "none"))
            entries += [
                (f"{value:,}", radius, "none", MUTED_COLOUR) for value, radius in scene.size_legend
            ]
        max_radius = max([size * 2 / 3, *(radius for _, radius, _, _ in entries)])
        x, y = 0.0, scene.height + max_radius + 6
        for index, (text, radius, fill, line) in enumerate(entries):
            width = 2 * radius + 5 + self._measure_text(text, size)
            if x and x + width > WIDTH:
                x, y = 0, y + max_radius + max(max_radius, size)
            disc = Circle((x + radius, y), radius, fc=fill, ec=line, lw=0.9 * self._points_per_unit)
            self._axes.add_patch(disc)
            if index in marks:
                self._draw_status_marks(marks[index], [Dot(x + radius, y, radius)])
            self._draw_text(x + 2 * radius + 5, y + size / 3, text, size, color=TEXT_COLOUR)
            x += width + 14
        y += max_radius + 2
        for text, colour in (
            (scene.caption + _format_unlabelled_note(scene), MUTED_COLOUR),
            (_format_unlocated_note(scene), MUTED_COLOUR),
            (heading.legend, TEXT_COLOUR),
        ):
            for line in self._wrap_paragraphs(text, size):
                y += size * 4 / 3
                self._draw_text(0, y, line, size, color=colour)
            y += 3
        return y + _MARGIN

    def save_image(self, path: Path, top: float, bottom: float, dpi: int) -> None:
        self._axes.set(xlim=(-_MARGIN, WIDTH + _MARGIN), ylim=(bottom, top))
        inches = np.array([WIDTH + 2 * _MARGIN, bottom - top]) * self._inches_per_unit
        self._figure.set_size_inches(*inches)
        image_format = path.suffix[1:].lower()
        with replace_atomically(path) as temporary_path:
            if image_format in _UNDATED_METADATA:
                self._figure.savefig(
                    temporary_path, format=image_format, metadata=_UNDATED_METADATA[image_format]
                )
                return
            if inches.prod() * dpi**2 > MAX_PIXELS:
                raise UserError(
                    f"At dpi={dpi} the image exceeds 200 million pixels. "
                    "Lower width or dpi, or use PDF."
                )
            self._figure.set_dpi(dpi)
            pixels, size = FigureCanvasAgg(self._figure).print_to_buffer()  # type: ignore[no-untyped-call]
            image = Image.frombytes("RGBA", size, pixels).convert("RGB")  # journals refuse alpha
            jpeg_options: dict[str, Any] = {"quality": 95, "subsampling": 0}
            image.save(
                temporary_path,
                dpi=(dpi, dpi),
                **({"compression": "tiff_lzw"} if "tif" in image_format else jpeg_options),
            )

    def _draw_text(self, x: float, baseline: float, text: str, size: float, **style: Any) -> None:
        self._axes.text(
            x, baseline, text, size=size * self._points_per_unit, va="baseline", **style
        )

    def _measure_text(self, text: str, size: float) -> float:
        font = font_manager.FontProperties(size=size)
        return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])

    def _wrap_paragraphs(self, text: str, size: float) -> list[str]:
        """Wrap each line of `text` separately, and keep blank lines."""
        return [line for part in text.splitlines() for line in self._wrap_text(part, size) or [""]]

    def _wrap_text(self, text: str, size: float) -> list[str]:
        character_width = self._measure_text(text, size) / len(text) if text else 1
        return textwrap.wrap(text, int(WIDTH * 0.96 / character_width))


def _format_unlabelled_note(scene: Scene) -> str:
    label_count, node_count = len(scene.labels[1]), len(scene.dots)
    return (
        f" Labels are shown for {label_count:,} of the {node_count:,} nodes."
        if label_count < node_count
        else ""
    )


def _format_unlocated_note(scene: Scene) -> str:
    names = [member.name for member in scene.unlocated_sites[:_MAX_UNLOCATED_NAMES]]
    if omitted_count := len(scene.unlocated_sites) - len(names):
        names.append(f"and {omitted_count:,} more")
    return f"Not placed: {', '.join(names)}." if names else ""
