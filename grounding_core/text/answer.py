"""An answer, parsed once for every check."""

from __future__ import annotations

from collections import defaultdict

from grounding_core.text.edits import Edited
from grounding_core.text.language import detect_language
from grounding_core.text.markdown import read_regions
from grounding_core.text.ordered import holding
from grounding_core.text.sentences import Sentence, sentence_spans
from grounding_core.text.spans import Located, Span, SpanSet, blank_out
from grounding_core.text.stance import Stance, carried_stances, read_stances
from grounding_core.text.views import Viewable, lazy
from grounding_core.text.words import fold


class Answer(Viewable):
    """The structure of an answer. All its texts have the same length, so offsets are shared.

    Attributes:
        text: The answer. The built-in checks are given it without its markup.
        markup: The map between `text` and the answer as written.
        regions: Its code, URLs and links.
        prose: The text, blank where it is thinking, code, a URL or a list marker.
        folded: `prose` in lower case with plain typography.
        sentences: Its sentences. Their text includes inline code; their words do not.
        language: A code such as "en", or "und" when no word list matches.
    """

    def __init__(self, text: str | Edited) -> None:
        super().__init__()
        self.markup = Edited(text) if isinstance(text, str) else text
        self.text = text = self.markup.text
        self.regions = read_regions(text)
        self.prose = self.regions.prose
        self.folded = fold(self.prose)
        # A full stop inside inline code ends no sentence.
        body = blank_out(self.regions.body, self.regions.inline_code, "x")
        self.sentences = [
            Sentence(start, text[start:end], self.folded[start:end])
            for start, end in sentence_spans(body)
        ]
        self.language = detect_language(self.prose)

    @lazy
    def words(self) -> frozenset[str]:
        """The folded words of all its sentences."""
        return frozenset().union(*[sentence.words for sentence in self.sentences])

    def sentence_at(self, offset: int) -> Sentence | None:
        """The sentence that holds an offset; None inside a fenced block or between sentences."""
        return holding(self.sentences, offset)

    def as_written(self, span: Located) -> str:
        """A stretch of `text` with the markup that it had."""
        return self.markup.written[slice(*self.markup.to_written(span))]

    def stance_at(self, offset: int) -> Stance:
        """How the answer puts what stands at an offset."""
        for stance, stretches in self._stances:
            if stretches.overlaps(offset, offset + 1):
                return stance
        return Stance.ASSERTED

    @lazy
    def _stances(self) -> list[tuple[Stance, SpanSet]]:
        stretches: defaultdict[Stance, list[Span]] = defaultdict(list)
        for sentence in self.sentences:
            for span, stance in read_stances(sentence, self.language):
                stretches[stance].append(span)
        for span, stance in carried_stances(self.text, self.sentences, self.language):
            stretches[stance].append(span)
        in_order = sorted(stretches, key=lambda stance: stance.value)
        return [(stance, SpanSet(stretches[stance])) for stance in in_order]
