from xml.etree.ElementTree import fromstring

from tests.reporting.recorded import mixed_run


def test_with_no_format_it_writes_a_page_in_the_newest_run(harness, tmp_path):
    folder = mixed_run(tmp_path / "runs").run.folder
    (folder / "grading_summary.json").unlink()
    done = harness("report", "runs")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == f"Wrote {folder.relative_to(tmp_path) / 'report.html'}\n"
    assert (folder / "report.html").read_text("utf-8").startswith("<!doctype html>")


def test_formats_combine_and_standard_output_holds_only_the_report(harness, tmp_path):
    folder = mixed_run(tmp_path / "runs").run.folder
    done = harness(
        "report", folder, "--junit", "-", "--markdown", "new/a.md", "--min-pass-rate", "0.9"
    )
    assert done.returncode == 0
    assert fromstring(done.stdout).tag == "testsuites"
    assert "a.md" in done.stderr
    assert "the 90% bar" in (tmp_path / "new/a.md").read_text("utf-8")
    assert not (folder / "report.html").exists()


def test_two_formats_cannot_share_a_file(harness, tmp_path):
    done = harness("report", ".", "--html", "out", "--junit", tmp_path / "out")
    assert done.returncode == 2
    assert "--junit: --html already writes to out." in done.stderr
