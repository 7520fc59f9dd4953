import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grounding_core import Source
from grounding_core.evidence.content import Content
from grounding_core.evidence.records import FieldKind, key_words, read_fields
from tests.helpers import examples


def fields_of(text):
    fields = read_fields(Content(Source(text=text)))
    assert all(text[field.start : field.end] == field.raw for field in fields)
    return fields


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a": {"b": [1, -2.5e3]}, "c": null}', ["a.b=1", "a.b=-2.5e3", "c=null"]),
        ('{"a": 1}\n{"a": 2}\n', ["a=1", "a=2"]),
        ("Found: [{'on': True, 'name': \"O'Hare\"}] (1 row)", ["on=True", "name=O'Hare"]),
        (r'{"caf\u00e9": "a\n\"b\""}', ['café=a\n"b"']),
        ("Order(id=7, to=Place(city='Ulm'))", ["id=7", "to.city=Ulm"]),
        ("{'due': datetime.date(2024, 1, 2), 3: 4}", ["due=datetime.date(2024, 1, 2)", "3=4"]),
        ('{"a": 1, "b": "cut o', ["a=1"]),
        ('{"a": 1, "b": 12', ["a=1"]),
        ("[1] See {name} and post(json={'amount': amount}).", []),
        ("{'a', 'b'}", []),
        ("Call Client(debug=False) first.", []),
    ],
)
def test_fields(text, expected):
    assert [f"{'.'.join(field.path)}={field.value}" for field in fields_of(text)] == expected


def test_a_field_knows_its_record_and_its_entity():
    text = '{"shop": "A", "items": [{"sku": "x", "size": {"cm": 3}}]}'
    shop, sku, size = fields_of(text)

    assert size.record.entity is sku.record
    assert list(sku.record.lineage()) == [sku.record, shop.record]
    assert sku.record.fields == [sku]
    assert text[sku.key_start : sku.pair_end] == '"sku": "x"'
    assert (sku.kind, size.kind) == (FieldKind.TEXT, FieldKind.NUMBER)


@pytest.mark.parametrize("piece", ['{"a":', "[", '{"', "[{", "{'a':f(", "A(b="])
def test_endless_nesting_gives_no_fields(piece):
    assert fields_of(piece * 20_000) == []


@pytest.mark.parametrize("key", ["hasAirCon", "has_air_con", "HAS-AIR-CON", "Has air con?"])
def test_key_words(key):
    assert key_words(key) == ["has", "air", "con"]


TEXTS = st.text(st.characters(max_codepoint=0xFFF, exclude_characters="\b\f"), max_size=8)


@settings(max_examples=examples(100), derandomize=True, deadline=None)
@given(st.dictionaries(TEXTS, TEXTS), st.sampled_from([json.dumps, repr]))
def test_any_keys_and_texts_are_read_back(record, write):
    assert {field.path[0]: field.value for field in fields_of(write(record))} == record
