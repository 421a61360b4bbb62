"""The recorded mean errors, which a change must not exceed."""

import json
from dataclasses import asdict, dataclass

from data_sets import DATA, ROOT
from scores import SetScores, ValidationError

RECORD = DATA / "mean-errors.json"
REMEDY = "tools/validate --write"
DECIMALS = 4


@dataclass(frozen=True)
class Mean:
    kernels: int
    mean: float


Means = dict[str, Mean]


def means_of(result: SetScores) -> Means:
    return {
        measure: Mean(len(score.rows), round(score.mean, DECIMALS))
        for measure, score in result.scores.items()
    }


def record_text(results: list[SetScores]) -> str:
    record = {result.data_set.name: means_of(result) for result in results}
    return json.dumps(record, indent=2, default=asdict) + "\n"


def read_record() -> dict[str, Means]:
    name = RECORD.relative_to(ROOT)
    if not RECORD.exists():
        raise ValidationError(
            f"{name} is absent, so no means are recorded; run {REMEDY}"
        )
    try:
        return {
            data_set: {
                measure: Mean(int(entry["kernels"]), float(entry["mean"]))
                for measure, entry in means.items()
            }
            for data_set, means in json.loads(RECORD.read_bytes()).items()
        }
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValidationError(f"{name} is damaged ({error}); run {REMEDY}") from None


def regressions(result: SetScores, recorded: Means) -> list[str]:
    means, none = means_of(result), Mean(0, 0.0)
    found = []
    for measure in means | recorded:
        now, before = means.get(measure, none), recorded.get(measure, none)
        # A mean over other rows says nothing, and dropping a bad row would lower it.
        if now.kernels != before.kernels:
            found.append(
                f"{measure} covers {now.kernels} kernels but was recorded over"
                f" {before.kernels}; if that is meant, run {REMEDY}"
            )
        elif now.mean > before.mean:
            found.append(f"{measure} grew from {before.mean} to {now.mean}")
    return found
