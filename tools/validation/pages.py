"""The scores as text for a terminal, and as the generated parts of docs/accuracy.md."""

from pathlib import Path

from data_sets import COUNTS, ROOT, TARGETS
from plots import plot
from scores import SetScores, ValidationError

PAGE = ROOT / "docs" / "accuracy.md"


def terminal_text(result: SetScores) -> str:
    lines = [
        f"{result.data_set.name}: {result.config} against {result.gpu}",
        f"  {'':33} kernels    mean  target     p90    worst",
    ]
    for measure, score in result.scores.items():
        target = result.data_set.target(measure)
        lines.append(
            f"  {f'{score.label}, {score.unit}':33} {len(score.rows):7}"
            f" {score.mean:7.2f} {target:7.1f} {score.percentile_90:7.2f}"
            f" {score.worst.error:8.2f}{' missed' if score.mean > target else ''}"
        )
    return "\n".join([*lines, ""])


def markdown_table(result: SetScores) -> str:
    lines = [
        f"### {result.data_set.title}",
        "",
        f"Kernels scored in `{result.data_set.table.name}`: {result.kernels}.",
        "",
        "| Error in | Kernels | Mean | Target | 90th percentile | Worst | Worst row |",
        "|---|--:|--:|--:|--:|--:|---|",
    ]
    for measure, score in result.scores.items():
        target = result.data_set.target(measure)
        cells = [
            f"{score.label}, {score.unit}",
            f"{len(score.rows)}",
            f"**{score.mean:.2f}**" if score.mean > target else f"{score.mean:.2f}",
            f"{target:.1f}" if target else "exact",
            f"{score.percentile_90:.2f}",
            f"{score.worst.error:.2f}",
            f"`{score.worst.name}`" if score.worst.error else "",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def with_part(page: str, name: str, content: str) -> str:
    begin = f"<!-- begin {name}: written by tools/validate -->"
    end = f"<!-- end {name} -->"
    before, _, rest = page.partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise ValidationError(f"{PAGE} needs the line {begin} and, after it, {end}")
    return f"{before}{begin}\n\n{content}\n\n{end}{after}"


def documents(results: list[SetScores]) -> dict[Path, str]:
    """The page and its plots, by where they belong."""
    labels = {m: score.label for r in results for m, score in r.scores.items()}
    files, links = {}, []
    for measure in TARGETS:
        if measure in labels and measure != COUNTS:
            image = f"images/accuracy-{measure.replace('_', '-')}.svg"
            files[PAGE.parent / image] = plot(measure, results)
            links.append(f"![{labels[measure]}: predicted against measured]({image})")
    page = PAGE.read_text(encoding="utf-8")
    page = with_part(page, "tables", "\n\n".join(map(markdown_table, results)))
    return files | {PAGE: with_part(page, "plots", "\n".join(links))}
