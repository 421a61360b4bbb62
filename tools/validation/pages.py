"""The generated parts of docs/accuracy.md and README.md."""

from pathlib import Path

from data_sets import ROOT
from failure import ValidationError
from figures import figures_table, table_line
from files import shown
from plots import plot
from scores import SetScores
from targets import COUNTS, TARGETS, TOTALS

PAGE = ROOT / "docs" / "accuracy.md"
README = ROOT / "README.md"


def errors_table(result: SetScores) -> str:
    lines = [
        "| Error in | Kernels | Mean | 90th percentile | Worst | Worst case |",
        "|---|--:|--:|--:|--:|---|",
    ]
    for measure, score in result.scores.items():
        cells = [
            f"{score.label}, {score.unit}",
            "all" if measure in TOTALS else f"{len(score.rows)}",
            f"{score.mean:.2f}",
            f"{score.percentile_90:.2f}",
            f"{score.worst.error:.2f}",
            f"`{score.worst.name}`" if score.worst.error else "",
        ]
        lines.append(table_line(cells))
    return "\n".join(lines)


def ranking_paragraphs(result: SetScores) -> list[str]:
    wrong, pairs = result.wrong_pairs, len(result.pairs)
    count = f"Pairs predicted in the card's order: {pairs - len(wrong)} of {pairs}."
    if not wrong:
        return [count]
    lines = [
        "| Input | Faster on the card | Slower | Measured cycles | Predicted cycles |",
        "|---|---|---|--:|--:|",
    ]
    for pair in wrong:
        fast, slow = pair.faster, pair.slower
        cells = [f"`{name}`" for name in (pair.input, fast.name, slow.name)]
        cells.append(f"{fast.measured:,.0f} and {slow.measured:,.0f}")
        cells.append(f"{fast.predicted:,.0f} and {slow.predicted:,.0f}")
        lines.append(table_line(cells))
    return [f"{count} These are known to be wrong:", "\n".join(lines)]


def section(result: SetScores) -> str:
    data_set = result.data_set
    table = f"`{shown(data_set.table)}`"
    paragraphs = [f"### {data_set.title}"]
    if not result.kernels:
        paragraphs.append(
            f"**Not measured.** {table} does not exist, so no error is known."
            f" Inputs that await it: {len(result.unmeasured)}."
        )
        return "\n\n".join(paragraphs)
    paragraphs += [
        f"Kernels scored in {table}: {result.kernels}.",
        errors_table(result),
    ]
    if data_set.ranked:
        paragraphs += ranking_paragraphs(result)
    if result.unmeasured:
        names = ", ".join(f"`{name}`" for name in result.unmeasured)
        paragraphs.append(f"These are not measured: {names}.")
    return "\n\n".join(paragraphs)


def with_parts(path: Path, parts: dict[str, str]) -> str:
    page = path.read_text(encoding="utf-8")
    for name, content in parts.items():
        begin = f"<!-- begin {name}: written by tools/validate -->"
        end = f"<!-- end {name} -->"
        before, _, rest = page.partition(begin)
        _, found, after = rest.partition(end)
        if not found:
            raise ValidationError(
                f"{shown(path)} needs the line {begin} and, after it, {end}"
            )
        page = f"{before}{begin}\n\n{content}\n\n{end}{after}"
    return page


def documents(results: list[SetScores]) -> dict[Path, str]:
    """The pages and their plots, by where they belong."""
    labels = {m: score.label for r in results for m, score in r.scores.items()}
    files, links = {}, []
    for measure in TARGETS:
        if measure in labels and measure not in (COUNTS, *TOTALS):
            image = f"images/accuracy-{measure.replace('_', '-')}.svg"
            files[PAGE.parent / image] = plot(measure, results)
            links.append(f"![{labels[measure]}: predicted against measured]({image})")
    parts = {"tables": "\n\n".join(map(section, results)), "plots": "\n".join(links)}
    return files | {
        PAGE: with_parts(PAGE, parts),
        README: with_parts(README, {"figures": figures_table(results)}),
    }
