"""The texture map, with its regions and areas."""

from lbpstudio.gui.map.texture_map import TextureMap
from lbpstudio.gui.shell.page import Page
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.views.chips import map_recipe_chip, preparation_chip
from lbpstudio.gui.views.images import ImageList
from lbpstudio.gui.views.regions import Regions
from lbpstudio.gui.widgets import row, splitter


class MapPage(Page):
    id = "map"
    without_images = "Mark an example of each texture, and see where else it occurs."
    samples = "mosaic.png"

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.add_chips(preparation=preparation_chip(services), recipe=map_recipe_chip(services))
        self.images, self.texture_map, self.regions = ImageList(services), TextureMap(services), Regions(services)
        self.tools.addLayout(row(self.texture_map.mode, self.texture_map.export))
        side = splitter({self.regions: 300, self.texture_map.legend: 380}, vertical=True)
        self.set_body(body := splitter({self.images: 92, self.texture_map: 870, side: 310}))
        body.setStretchFactor(1, 1)
