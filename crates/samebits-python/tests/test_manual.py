import doctest
from pathlib import Path


def test_the_how_to_prints_what_is_shown():
    page = Path(__file__).parents[3] / "docs/how-to/use-it-from-python.md"
    test = doctest.DocTestParser().get_doctest(page.read_text().replace("```", ""), {}, page.name, str(page), 0)
    failed, tried = doctest.DocTestRunner().run(test)
    assert failed == 0 and tried > 15
