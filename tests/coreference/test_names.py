import pytest

from rbig_ilp.coreference.names import parse_name, parse_names


@pytest.mark.parametrize(
    "text",
    [
        "Anna Müller",
        "A. Muller",
        "A.B. Müller",
        "A.Müller",
        "AB Müller",
        "Müller, Anna B.",
        "MÜLLER, A.",
        "ANNA MÜLLER",
        "Müller AB",
        "Müller A. B.",
        "Anna von Müller",
        "von Müller, Anna",
        "Anna Müller, Jr.",
        r"Anna M{\"u}ller",
    ],
)
def test_spellings_of_a_name_share_a_key(text):
    assert parse_name(text).key == "muller a"


def test_a_full_given_name_is_kept_and_initials_are_reduced_to_the_first():
    assert [parse_name(text).given for text in ("Müller, Anna", "Bo Müller", "AB Müller")] == ["anna", "bo", "a"]


@pytest.mark.parametrize(
    "text",
    [
        "Ann Ode; Bo Pine; Cy Quill",
        "Ode, Ann and Pine, Bo and Quill, Cy and others",
        "A. Ode, B. Pine, and C. Quill",
        "Ode, A., Pine, B. X., & de Quill, C.",
        "Ode A, Pine BX, Quill C, et al.",
        "Ode, Ann, Pine, Bo, Quill, Cy",
        "Ann Ode|Bo Pine|Cy Quill|",
    ],
)
def test_lists_are_split_in_every_common_notation(text):
    assert [name.key for name in parse_names(text)] == ["ode a", "pine b", "quill c"]
