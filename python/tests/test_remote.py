import os
import subprocess

import pandas as pd
import pytest
from conftest import SPACE

import coppice

ADMIN_TOKEN = "open-sesame"


class Lab:
    def __init__(self, url, folder):
        self.url, self.folder = url, folder

    def command(self, *arguments):
        environment = {**os.environ, "COPPICE_TOKEN": ADMIN_TOKEN, "COPPICE_COORDINATOR": self.url}
        return subprocess.check_output([coppice.binary(), *arguments], env=environment, text=True)

    def member(self, name):
        return coppice.connect(self.url, token=self.command("token", "add", name))

    def train(self):
        self.command("worker", "--exit-when-idle", "--slots=1", f"--cache-dir={self.folder / 'cache'}")


@pytest.fixture
def lab(tmp_path):
    serve = [coppice.binary(), "serve", "--listen=127.0.0.1:0", f"--database-url=sqlite:{tmp_path / 'coppice.db'}"]
    environment = {**os.environ, "COPPICE_TOKEN": ADMIN_TOKEN}
    with subprocess.Popen(serve, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Lab(server.stdout.readline().split()[-1], tmp_path)
        finally:
            server.kill()


def test_a_study_is_submitted_watched_and_fetched_in_part_and_whole(lab, frames, study, tmp_path, capsys):
    ana = lab.member("ana")
    first = {"plain": frames["plain"]}
    remote = ana.submit(first, name="-a study", target="y", space=SPACE, priority=2)
    assert "no worker has joined" in next(remote.watch())["stalled"]
    with pytest.raises(TimeoutError):
        remote.wait(timeout=0.1)
    lab.train()
    part = remote.wait().results()

    remote = ana.submit(frames, name="-a study", target="y", space=SPACE)
    pd.testing.assert_frame_equal(remote.results(), part)
    assert remote.fetch(tmp_path / "part").details["results_done"] == len(part) < len(study.results)
    lab.train()
    whole = ana.study("-a study").wait().fetch(tmp_path / "whole")
    pd.testing.assert_frame_equal(whole.results, study.results)
    assert whole.report.path.is_file() and "100%" in capsys.readouterr().err
    (row,) = ana.studies().itertuples()
    assert (row.owner, row.state, row.priority) == ("ana", "finished", 2)
    assert row.finished_at >= row.submitted_at and row.cpu_hours > 0


def test_refusals_are_errors_that_name_their_cause(lab, frames):
    with pytest.raises(coppice.InputError, match="does not accept this token"):
        coppice.connect(lab.url, token="wrong")
    admin = coppice.connect(lab.url, token=ADMIN_TOKEN)
    assert ADMIN_TOKEN not in repr(admin) and admin.studies().empty
    with pytest.raises(coppice.InputError, match="no study named"):
        admin.study("churn")
    remote = lab.member("ana").submit(frames["plain"], name="churn", target="y", space=SPACE, quiet=True)
    with pytest.raises(coppice.InputError, match="only ana"):
        lab.member("ben").study("churn").cancel()
    remote.cancel()
    with pytest.raises(coppice.CoppiceError, match="was cancelled"):
        remote.wait(quiet=True)
    remote.resume()
    assert remote.status()["state"] == "running"
