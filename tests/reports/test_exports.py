import codecs

import pandas as pd
import pytest

from mcq_robust.reports import exports


@pytest.mark.parametrize(("last", "mark"), [("z", b""), ("끝", codecs.BOM_UTF8)])
def test_a_csv_file_in_pieces_has_a_mark_if_even_its_last_row_is_not_ascii(monkeypatch, last, mark):
    monkeypatch.setattr(exports, "_ROWS_AT_ONCE", 2)
    monkeypatch.setattr(exports, "_BYTES_AT_ONCE", 5)
    frame = pd.DataFrame({"n": [4, 4, 8], "text": ["a,b", "=1", last], "none": None})
    expected = f'n,text,none\r\n4,"a,b",\r\n4,\'=1,\r\n8,{last},\r\n'
    assert b"".join(exports.csv_pieces(frame)) == mark + expected.encode()


def test_constant_columns_keep_their_places_between_those_that_change():
    frame = pd.DataFrame({"a": "x", "b": None, "c": [1, 2], "d": "y,z", "e": 0.5, "f": ["p", "q"]})
    expected = 'a,b,c,d,e,f\r\nx,,1,"y,z",0.5,p\r\nx,,2,"y,z",0.5,q\r\n'
    assert b"".join(exports.csv_pieces(frame)) == expected.encode()
