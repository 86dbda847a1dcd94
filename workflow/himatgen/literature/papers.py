"""Papers, and the search of a local collection."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from himatgen.literature import text
from himatgen.literature.tables import PAPERS, read_table

ABSTRACT_CHARACTERS = 400


@dataclass(frozen=True)
class Paper:
    title: str | None
    abstract: str | None
    first_author: str | None
    year: int | None
    doi: str | None
    retracted: bool | None = None
    words_missing: Sequence[str] = ()

    def shown(self) -> dict[str, Any]:
        return text.given(
            {
                "title": text.excerpt(self.title, 200),
                "first_author": text.excerpt(self.first_author, 60),
                "year": self.year,
                "doi": text.doi(self.doi),
                "retracted": self.retracted or None,
                "query_words_missing": list(self.words_missing),
                "abstract": text.excerpt(self.abstract, ABSTRACT_CHARACTERS),
            }
        )


class Library:
    """Ranks titles and abstracts by TF-IDF."""

    def __init__(self, path: Path) -> None:
        # It takes a second to import, and few runs have a collection.
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

        self._rows = read_table(path, PAPERS)
        self._common = ENGLISH_STOP_WORDS - {"thin", "thick", "system", "empty"}
        self._index = TfidfVectorizer(analyzer=list, sublinear_tf=True)
        texts = (f"{x['title'] or ''} " * 2 + (x["abstract"] or "") for x in self._rows)
        # The empty word keeps the vocabulary from being empty.
        self._weights = self._index.fit_transform(
            ["", *map(_stem, self._telling(text.words(x)))] for x in texts
        ).tocsc()

    def _telling(self, words: Sequence[str]) -> list[str]:
        return [word for word in words if word not in self._common]

    def search(self, words: Sequence[str], count: int) -> tuple[list[Paper], int]:
        """The best papers, and how many hold at least half of the words."""
        asked = {_stem(word): word for word in self._telling(words)}
        # A column for each word: its IDF in its own row, or nothing if no paper holds it.
        picks = self._index.transform([[stem] for stem in asked] or [[]]).multiply(self._index.idf_)
        weights = (self._weights @ picks.T).toarray()
        held = (weights > 0).sum(axis=1)
        hits = np.flatnonzero(2 * held >= weights.shape[1])
        papers = []
        for index in hits[np.lexsort((-weights[hits].sum(axis=1), -held[hits]))][:count]:
            row = self._rows[index]
            missing = [x for x, w in zip(asked.values(), weights[index], strict=True) if not w]
            author, year = next(iter(row["authors"]), None), row["year"] and int(row["year"])
            doi = row["journal_doi"] or row["doi"]
            papers.append(Paper(row["title"], row["abstract"], author, year, doi, None, missing))
        return papers, len(hits)


def _stem(word: str) -> str:
    """Only plurals are folded, and not in short words, which may be formulas such as GaAs."""
    return word.removesuffix("s") if len(word) > 4 and word.isalpha() else word
