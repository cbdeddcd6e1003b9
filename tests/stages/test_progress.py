import re
from types import SimpleNamespace

from scibrief.stages import progress
from scibrief.stages.progress import Progress


def test_a_log_gets_few_lines_with_the_rate_of_this_run_alone(monkeypatch, capsys):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    with Progress("Summarizing", 1000, "articles", completed=600) as bar:
        for clock.now in (10, 20):
            bar.advance(50)
    assert capsys.readouterr().err.splitlines() == [
        "Summarizing: 600 of 1,000 articles",
        "Summarizing: 700 of 1,000 articles, 5/s, 0:01:00 left",
    ]


def test_a_terminal_gets_a_bar_whose_label_is_not_markup(monkeypatch, capsys):
    for name, value in {"TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    with Progress("[/bold]", 4, "articles") as bar:
        bar.advance(2)
    assert re.search(r"\[/bold\].*━.*2 of 4 articles.* left", capsys.readouterr().err)
