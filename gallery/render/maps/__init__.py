"""A trace's map, a thin strip that shows its shape before it is read, and its outline."""

from gallery.render.maps.outline import page_outline
from gallery.render.maps.strip import map_key, page_map, row_map

__all__ = ["map_key", "page_map", "page_outline", "row_map"]
