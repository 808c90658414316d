"""The geometry of each chart. Places are percentages, so that text keeps its size at any width.

Each module here, apart from `chart`, has a function `charts` that yields its own.
"""

from importlib import import_module
from pkgutil import iter_modules

from gallery.render.charts.chart import Chart
from gallery.render.site import Site
from gallery.stats.study import Study


def all_charts(site: Site, study: Study) -> list[Chart]:
    names = [module.name for module in iter_modules(__path__) if module.name != "chart"]
    modules = [import_module(f"{__name__}.{name}") for name in names]
    return [chart for module in modules for chart in module.charts(site, study) if chart]
