"""Range checks for the numeric parameters of the query API."""

from numbers import Real

from rbig_ilp.errors import InputError


def check_non_negative(value: float, parameter: str) -> None:
    if not (isinstance(value, Real) and value >= 0):
        raise InputError(f"`{parameter}` is {value!r}", "Give a non-negative number.")


def check_count(count: int, parameter: str, minimum: int = 1) -> None:
    if not (isinstance(count, int) and count >= minimum):
        raise InputError(f"`{parameter}` is {count!r}", f"Give an integer of at least {minimum}.")


def check_error_rate(error_rate: float) -> None:
    if not (isinstance(error_rate, Real) and 0 <= error_rate < 0.5):
        raise InputError(
            f"the error rate is {error_rate!r}", "Give the probability of a wrong answer: at least 0 and below 0.5."
        )
