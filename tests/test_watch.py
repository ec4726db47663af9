"""`--watch` notices the sources that lie outside the report's folder."""

from hwlab.build import watch
from steps_only import Steps

CODE = """
sys.path.insert(0, str(HERE.parent / "src"))
import helper
@step
def value(runs):
    return runs.read_text() + (HERE.parent / "unlisted.txt").read_text()
"""


def test_each_save_by_renaming_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(watch._Elsewhere, "_EVERY", 0)
    names = ["../runs.csv", "../unlisted.txt", "../src/helper.py"]
    steps = Steps(tmp_path.resolve() / "mine").make(CODE, '[files]\nruns = "../runs.csv"')
    for name in names:
        steps.write(name, "0")
    steps.build()
    elsewhere = watch._Elsewhere(steps.options())
    for count, name in enumerate(names * 2):
        assert not elsewhere.changed()
        (steps.write("../new", "1" * (count + 2)).root / "../new").replace(steps.root / name)
        assert elsewhere.changed(), name
