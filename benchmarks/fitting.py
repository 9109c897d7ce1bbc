"""What the scripts that fit a finder's weights share: their arguments and their report."""

import argparse
from pathlib import Path
from statistics import fmean

from kbcrawler.company import finders

FINDERS = Path(finders.__file__).parent


def labelled_crawls(description: str) -> list[tuple[Path, Path]]:
    """Read the command line, and return each site's label file with its knowledge base."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("labels", type=Path, help="the folder of label files")
    parser.add_argument("crawls", type=Path, help="the folder of knowledge bases")
    args = parser.parse_args()
    files = [x for x in sorted(args.labels.glob("*.json")) if (args.crawls / x.stem).is_dir()]
    if len(files) < 2:
        parser.error(f"fewer than two sites in {args.labels} have a folder in {args.crawls}")
    return [(file, args.crawls / file.stem) for file in files]


def print_means(scores: list[tuple[float | None, float | None]]) -> None:
    """Print the mean recall and precision of the sites that have one."""
    recall, precision = (
        100 * fmean(x for x in column if x is not None) for column in zip(*scores, strict=True)
    )
    print(f"On sites left out of the fit: recall {recall:.0f}, precision {precision:.0f}")
