"""Records as the policies are handed them."""

from wellkept.policies.contract import Known
from wellkept.store.records import StoredRecord


def known(stored: StoredRecord, similarity: float, *, just_said: bool = False) -> Known:
    record = stored.record
    return Known(record.id, record.text, record.scope, record.kind, record.key, stored.attribute, similarity, just_said)
