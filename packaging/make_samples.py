"""Write the generated sample textures, whose answers are known."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

SAMPLES = Path(__file__).resolve().parent.parent / "resources" / "samples"


def main():
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:256, :256]
    noise = rng.standard_normal((256, 256))
    textures = {
        f"grating-{period}": 128 + 100 * np.cos(2 * np.pi * (x * 0.8 + y * 0.6) / period) for period in (8, 16, 32)
    }
    textures["checkerboard"] = np.where((x // 16 + y // 16) % 2, 200, 56)
    textures["dots"] = np.where((x % 8 == 4) & (y % 8 == 4), 230, 60)
    textures["noise"] = 128 + 35 * noise
    textures["blobs"] = 128 + 40 * (smooth := gaussian_filter(noise, 3)) / smooth.std()
    (SAMPLES / "generated").mkdir(exist_ok=True)
    for name, values in textures.items():
        Image.fromarray(np.rint(values).clip(0, 255).astype(np.uint8)).save(SAMPLES / "generated" / f"{name}.png")

    photographs = [
        np.asarray(Image.open(SAMPLES / "photographs" / f"{name}.png")) for name in ("brick", "grass", "gravel")
    ]
    y, x = np.mgrid[:512, :512]
    parts = np.where(np.hypot(x - 290, y - 300) < 125, 2, y > 170 + 40 * np.sin(x / 70))
    Image.fromarray(np.choose(parts, [np.rot90(own, 2) for own in photographs])).save(SAMPLES / "mosaic.png")


if __name__ == "__main__":
    main()
