"""`stylecap caption` in a template style: its cold start, and its speed and memory in bulk.

python benchmarks/captioning.py DIRECTORY [DIRECTORY ...]
"""

import subprocess
import sys
import time
from statistics import median

import psutil

from stylecap.vision.images import find_images

COMMAND = [sys.executable, "-c", "from stylecap.cli.main import main; main()", "caption"]
STYLE_ARGUMENTS = ["--model", "shipped-template", "--style", "romance"]


def measure_cold_start(image: str) -> float:
    start_time = time.perf_counter()
    subprocess.run([*COMMAND, image, *STYLE_ARGUMENTS], check=True, capture_output=True)
    return time.perf_counter() - start_time


def main(paths: list[str]) -> None:
    images = find_images(paths)
    print(
        f"One image: {median(measure_cold_start(str(image)) for image in images[:3]):.1f} s",
        flush=True,
    )
    start_time, peak_memory = time.perf_counter(), 0
    with psutil.Popen([*COMMAND, *paths, *STYLE_ARGUMENTS], stdout=subprocess.PIPE) as process:
        for count, _ in enumerate(process.stdout, 1):
            if count % 128 == 1:
                peak_memory = max(peak_memory, process.memory_info().rss)
            if count % 1000 == 0 or count == len(images):
                rate = count / (time.perf_counter() - start_time)
                print(f"{count} images: {rate:.1f}/s, {peak_memory / 2**30:.2f} GB", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
