"""Whether two terms say opposite things."""

from __future__ import annotations

from enum import Enum, auto

from grounding_core.checks.polarity.terms import NEGATIVE_MODES, Mode, Term


class Contrast(Enum):
    """How what the answer says of a term compares with what the evidence says."""

    NONE = auto()
    OPPOSITE = auto()
    CONVERSE = auto()
    BOUND = auto()
    DENIAL_ADDED = auto()
    DENIAL_DROPPED = auto()
    MODAL = auto()


DENIALS = (Contrast.DENIAL_ADDED, Contrast.DENIAL_DROPPED)
_FRAME_WORDS = 3
_AFFIRMING = (Mode.PLAIN, Mode.REQUIRED, Mode.PERMITTED)
_DENYING = (Mode.DENIED, Mode.FORBIDDEN)
_MODAL_CONFLICTS = (
    {Mode.REQUIRED, Mode.PERMITTED},
    {Mode.REQUIRED, Mode.EXCUSED},
    {Mode.FORBIDDEN, Mode.EXCUSED},
)


def contrast(said: Term, known: Term) -> Contrast | None:
    """How two terms compare; None when they are not about the same quality or action."""
    opposed = [pole for pole in said.poles if pole.opposite in known.poles]
    if said.is_bound or known.is_bound:
        return _of_bounds(said, known, opposed=bool(opposed))
    if said.stem == known.stem or any(pole in known.poles for pole in said.poles):
        return _of_modes(said, known)
    if opposed and _is_lessened(said) != _is_lessened(known):
        return Contrast.NONE  # "less costly" is "cheaper"
    if opposed and _in_the_same_words(said, known):
        return Contrast.CONVERSE
    if not opposed or (known.mode is Mode.UNCLEAR and not known.clause.has_denial):
        return None  # an opposite that is only wished for neither agrees nor conflicts
    if said.mode in NEGATIVE_MODES or known.mode in NEGATIVE_MODES:
        return Contrast.NONE
    return Contrast.CONVERSE if all(pole.is_converse for pole in opposed) else Contrast.OPPOSITE


def _is_lessened(term: Term) -> bool:
    return term.position > 0 and term.clause.words[term.position - 1] == "less"


def _in_the_same_words(said: Term, known: Term) -> bool:
    """Whether the same words frame both terms, so that any doubt on them is the same too."""
    frames = [
        (words[max(at - _FRAME_WORDS, 0) : at], words[at + 1 : at + 1 + _FRAME_WORDS])
        for words, at in ((term.clause.words, term.position) for term in (said, known))
    ]
    is_whole = sum(map(len, frames[0])) > _FRAME_WORDS
    same_doubt = len(said.clause.denials) == len(known.clause.denials)
    return (
        said.mode is known.mode is Mode.UNCLEAR
        and frames[0] == frames[1]
        and is_whole
        and same_doubt
    )


def _of_bounds(said: Term, known: Term, *, opposed: bool) -> Contrast | None:
    if not (said.is_bound and known.is_bound and said.stem == known.stem):
        return None
    in_doubt = any(term.clause.has_denial and term.mode not in _DENYING for term in (said, known))
    if in_doubt and len(set(said.clause.words) ^ set(known.clause.words)) > len(("under", "over")):
        return Contrast.NONE  # "those under 18 cannot" says the same as "those over 18 can"
    same_sign = (said.mode in _DENYING) == (known.mode in _DENYING)
    return Contrast.BOUND if opposed == same_sign else Contrast.NONE


def _of_modes(said: Term, known: Term) -> Contrast:
    if said.mode in _DENYING and known.mode in _AFFIRMING and not known.may_be_denied():
        return Contrast.DENIAL_ADDED
    if known.mode in _DENYING and said.mode in _AFFIRMING and not said.may_be_denied():
        return Contrast.DENIAL_DROPPED
    return Contrast.MODAL if {said.mode, known.mode} in _MODAL_CONFLICTS else Contrast.NONE
