import io

import pytest

from symgrad.tables import match_headers, open_table


@pytest.fixture
def columns():
    """The named columns of a text or of any other source, each read as the kind that it is."""

    def read(source, names="x y", drop=False, keep=False, **options):
        source = source.encode() if isinstance(source, str) else source
        table = open_table(
            io.BytesIO(source) if isinstance(source, bytes) else source,
            [*names.split(), "a", "b"],
            **options,
        )
        found = match_headers(names.split(), table.headers)
        kinds = {found[name]: table.kind(found[name]) for name in names.split()}
        return table.columns(list(kinds), drop, kinds=kinds, keep_doubtful_rows=keep)

    return read


@pytest.fixture
def values(columns):
    return lambda *given, **options: [a.tolist() for a in columns(*given, **options).arrays]
