"""Generate the example citations and documents. Every name, title and venue is synthetic.

Usage: python scripts/make_citations.py instances
"""

import argparse
import csv
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

TRAINING_NAMES = ("Dummyson", "Placeholder", "Specimen", "Stubbington")
TEST_NAMES = ("Exampleton", "Mockridge", "Sampleworth", "Testerly")
SYLLABLES = ("blo", "cra", "dwi", "fli", "glo", "kwa", "plu", "qui", "sno", "tra", "vru", "zim")
COMMON_WORDS = ("Fast", "Robust", "Sparse", "Optimal", "Adaptive", "Stable", "Random", "Exact")
VENUE_PREFIXES = ("Journal of", "Workshop on", "Letters in")
PERSONAL_DOCUMENT_TYPES = ("Curriculum vitae", "Publications", "Home page")
READING_LIST_HEADING = "A reading list for the seminar, with papers by many authors in no particular order."
FIELD_COUNT = 5
TOPICS_PER_FIELD = 12
AUTHORS_PER_FIELD = 25
COAUTHORS_PER_PERIOD = 5
READING_LISTS_PER_NAME = 2
# The probability that a document lists each citation of its owner, or of its name.
PERSONAL_DOCUMENT_COVERAGE = 0.7
READING_LIST_COVERAGE = 0.1


class Citation(NamedTuple):
    id: str
    name: str
    coauthors: str
    title: str
    venue: str
    year: int
    person: str


class BibliographyGenerator:
    """Each person works in one or two fields, with different co-authors in each. Namesakes may share both."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        fields = range(FIELD_COUNT)
        self.topics = [[self.draw_word(2) + "s" for _ in range(TOPICS_PER_FIELD)] for _ in fields]
        self.venues = [[f"{prefix} {self.draw_word(2).title()}logy" for prefix in VENUE_PREFIXES] for _ in fields]
        self.authors = [
            [f"{self.draw_word(1)[0].upper()}. {self.draw_word(3).title()}" for _ in range(AUTHORS_PER_FIELD)]
            for _ in fields
        ]

    def draw_word(self, syllable_count: int) -> str:
        return "".join(self.rng.choices(SYLLABLES, k=syllable_count))

    def draw_citations(self, family_name: str, person: str) -> Iterator[Citation]:
        rng = self.rng
        given_name = "A" + rng.choice(SYLLABLES[:3])
        spellings = (f"A. {family_name}", f"A. {family_name}", f"{family_name}, A.", f"{given_name} {family_name}")
        first_year = rng.randint(1995, 2010)
        for period, field in enumerate(rng.sample(range(FIELD_COUNT), rng.choice((1, 2, 2)))):
            coauthors = rng.sample(self.authors[field], COAUTHORS_PER_PERIOD)
            for _ in range(rng.randint(2, 7)):
                topics = rng.sample(self.topics[field], 3)
                yield Citation(
                    id="",
                    name=rng.choice(spellings),
                    coauthors="; ".join(rng.sample(coauthors, rng.randint(0, 3))),
                    title=f"{rng.choice(COMMON_WORDS)} {topics[0]} for {topics[1]} and {topics[2]}",
                    venue=rng.choice(self.venues[field]),
                    year=first_year + 5 * period + rng.randint(0, 6),
                    person=person,
                )

    def draw_document(self, heading: str, citations: Sequence[Citation], coverage: float) -> str:
        entries = [
            f"{citation.coauthors or citation.name}: {citation.title}. {citation.venue}, {citation.year}."
            for citation in citations
            if self.rng.random() < coverage
        ]
        return " ".join([heading, *entries])

    def draw_block(self, family_name: str) -> tuple[list[Citation], list[str]]:
        """Return the citations with one name, and documents: personal ones, and reading lists that mix people."""
        citations_by_person = [
            list(self.draw_citations(family_name, f"{family_name}-{index + 1}"))
            for index in range(self.rng.randint(4, 6))
        ]
        documents = []
        for person_citations in citations_by_person:
            for document_type in self.rng.sample(PERSONAL_DOCUMENT_TYPES, self.rng.randint(0, 3)):
                heading = f"{document_type} of A. {family_name}."
                documents.append(self.draw_document(heading, person_citations, PERSONAL_DOCUMENT_COVERAGE))
        citations = [citation for person_citations in citations_by_person for citation in person_citations]
        for _ in range(READING_LISTS_PER_NAME):
            documents.append(self.draw_document(READING_LIST_HEADING, citations, READING_LIST_COVERAGE))
        self.rng.shuffle(citations)
        return citations, documents

    def draw_dataset(self, family_names: Sequence[str], id_prefix: str) -> tuple[list[Citation], list[str]]:
        """Return citations and documents. Ids follow the shuffled order, so that they do not reveal the people."""
        blocks = [self.draw_block(family_name) for family_name in family_names]
        citations = [citation for block_citations, _ in blocks for citation in block_citations]
        citations = [citation._replace(id=f"{id_prefix}{index + 1}") for index, citation in enumerate(citations)]
        return citations, [document for _, block_documents in blocks for document in block_documents]


def write_csv(path: Path, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    generator = BibliographyGenerator(arguments.seed)
    training, training_documents = generator.draw_dataset(TRAINING_NAMES, "t")
    test, test_documents = generator.draw_dataset(TEST_NAMES, "c")
    documents = [(f"d{index + 1}", text) for index, text in enumerate(training_documents + test_documents)]
    mentions = [
        (document_id, citation.id)
        for document_id, text in documents
        for citation in test
        if f": {citation.title}." in text
    ]
    directory = arguments.output_directory
    write_csv(directory / "citations-labelled.csv", Citation._fields, training)
    write_csv(directory / "citations.csv", Citation._fields[:-1], [citation[:-1] for citation in test])
    write_csv(directory / "citations-truth.csv", ("node", "cluster"), [(row.id, row.person) for row in test])
    write_csv(directory / "citations-documents.csv", ("id", "text"), documents)
    write_csv(directory / "citations-mentions.csv", ("document", "node"), mentions)


if __name__ == "__main__":
    main()
