from mcq_robust.readers.formats.row import Row
from mcq_robust.readers.logs import compact_log


def test_patterns_are_shared_across_batches_but_not_between_different_fields(monkeypatch):
    monkeypatch.setattr(compact_log, "_ROWS_PER_BATCH", 2)
    records = [
        {"item": " a ", "gold": "1"},
        {"item": 7, "gold": "2"},
        {"item": None, "gold": "1"},
        {"chosen": "1", "order": "BA"},
        {"item": "b"},
        {"gold": "2", "item": "c"},
    ]
    rows = [Row("log", "line", number, record) for number, record in enumerate(records, 1)]
    log = compact_log.compact_rows(rows, ("gold", "chosen"), known_fields={"item", "gold", "chosen", "order"})
    patterns = [(row.number, row.values) for row in log.patterns]
    assert patterns == [(1, {"gold": "1"}), (2, {"gold": "2"}), (4, {"chosen": "1"}), (5, {})]
    assert log.pattern_indexes == [0, 1, 0, 2, 3, 1]
    assert log.items == ["a", "7", "", "", "b", "c"]
    assert log.orders == ["", "", "", "BA", "", ""]
