"""The precision and coverage of `Report.citations()` on answers that had several passages.

python -m benchmarks.citations DATA [--unlabelled]

One answer is drawn for each question. citation_labels.json says, for a sample of sentence and
passage pairs, whether that passage alone backs the sentence: "yes", "partly" or "no". They are
model-labelled. `--unlabelled` prints the sampled pairs that have no label yet.
"""

from __future__ import annotations

import argparse
import hashlib
import json
from collections import Counter
from pathlib import Path

from benchmarks.cases import read_cases
from grounding_core.editing.outline import outline

LABELS = Path(__file__).with_name("citation_labels.json")
SAMPLE = 100


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:8]


def measure(folder: Path, *, show_unlabelled: bool) -> None:
    cases = [case for case in read_cases(folder, "current") if len(case.sources) > 1]
    cases.sort(key=lambda case: digest(case.id))
    pairs, sentences = {}, 0
    for case in {case.group: case for case in cases}.values():
        sentences += sum(not unit.leads_in(case.answer) for unit in outline(case.answer).units())
        for cited in case.check().citations():
            passage = case.sources[cited.evidence.source_index or 0].text
            pairs[digest(cited.text, passage)] = cited.text, passage
    labels, sample = json.loads(LABELS.read_text("utf-8")), sorted(pairs)[:SAMPLE]
    print(f"{len(pairs)} of {sentences} sentences cited ({len(pairs) / sentences:.0%})")
    print(dict(Counter(labels.get(key, "unlabelled") for key in sample)))
    shown = None
    for key in sorted(sample, key=lambda key: pairs[key][1]) if show_unlabelled else ():
        sentence, passage = pairs[key]
        if key not in labels:
            print(f"{key} {sentence}" if passage == shown else f"\n{passage}\n{key} {sentence}")
            shown = passage


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--unlabelled", action="store_true")
    arguments = parser.parse_args()
    measure(arguments.data, show_unlabelled=arguments.unlabelled)
