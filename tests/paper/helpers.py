from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from copula_lib.engine.results import load_results
from copula_lib.paper import kinds
from copula_lib.paper.exhibits import exhibits
from copula_lib.paper.source import Source
from copula_lib.paper.specs import Presentation
from copula_lib.paper.views import views
from copula_lib.paper.wording import Words
from copula_lib.plots.theme import styled

REPLICATES, SIZES = 60, [20, 100, 1000]
NOISES = ["ordinal(probabilities=[0.1, 0.2, 0.3, 0.4])", "heavy_tailed & $skewed$"]
LABELS = {
    f"m{k}": f"_Method {k} costs $5 & $\\6, with a 100% weakly informative λ" for k in range(8)
}
STYLE = {"width": 6.5, "font": "DejaVu Sans", "font_size": 8, "formats": ["svg"], "dpi": 50}


def listed(folder, presentation, **style):
    return {each.name: each for each in exhibits(folder, presentation, STYLE | style)}


def drawn(folder, spec, width=6.5, **presentation):
    shown = Presentation.model_validate({"figures": [spec], **presentation})
    source = Source(load_results(folder))
    with styled(width):
        found = views(source, shown.figures[0], Words(shown, source.results.labels), 9 * width)
        return [kinds.draw_view(view) for view in found]


def text_faults(figure):
    """Texts that leave the figure, or lie on each other or on another panel, as they are drawn."""
    boxes, original = [], Text.draw

    def record(text, renderer):
        original(text, renderer)
        if text.get_visible() and text.get_text().strip():
            boxes.append((text, text.get_window_extent(renderer).padded(-0.5)))

    figure.set_dpi(150)
    Text.draw = record
    try:
        FigureCanvasAgg(figure).draw()
    finally:
        Text.draw = original
    assert boxes
    faults = [
        f"clipped: {text.get_text()!r}"
        for text, box in boxes
        if figure.bbox.count_contains(box.corners()) < 4
    ]
    faults += [
        f"on a panel: {text.get_text()!r}"
        for text, box in boxes
        for axes in figure.axes
        if axes.get_visible() and text not in axes.texts and box.overlaps(axes.bbox)
    ]
    return faults + [
        f"overlap: {a.get_text()!r} and {b.get_text()!r}"
        for (a, first), (b, second) in combinations(boxes, 2)
        if first.overlaps(second)
    ]
