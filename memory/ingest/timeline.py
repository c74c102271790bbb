"""Files a statement that arrives after the one that replaced it."""

from wellkept.records.writer import Stamp, Writer
from wellkept.store.records import StoredRecord


def file_before(writer: Writer, stored: StoredRecord, live: StoredRecord, stamp: Stamp) -> StoredRecord:
    """Put `stored` in its place in the chain of values that ends in `live`, so that `as_of` finds one at a time."""
    said, successor = stored.record.valid_from, live
    if live.record.valid_from <= said:
        # The live value was stated both before and after this one.
        return writer.supersede(stored, live, live.affirmed_at, stamp)
    passed = {live.doc}
    while True:
        earlier = [each for each in writer.tx.records.replaced_by(successor.record.id) if each.doc not in passed]
        after = [each for each in earlier if each.record.valid_from > said]
        if not after:
            break
        successor = min(after, key=lambda each: each.record.valid_from)
        passed.add(successor.doc)
    for each in earlier:
        writer.amend(each, valid_to=said, successor=stored.record.id)
    return writer.supersede(stored, successor, successor.record.valid_from, stamp)
