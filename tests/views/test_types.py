import runpy

from tests.kernels import ROOT


def test_the_views_types_are_those_of_the_dataclasses():
    writer = runpy.run_path(str(ROOT / "labextension" / "report_types.py"))
    written = writer["TARGET"].read_text("utf-8")
    assert written == writer["source"](), "run `npm run build` in labextension/"
