import os
import signal
import subprocess
import sys
from subprocess import PIPE, STDOUT

DEMO = [sys.executable, "-m", "hub", "demo"]


def test_the_demo_leaves_nothing_behind_and_ignores_the_real_hubs_folder(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path), "HUB_DATA": str(tmp_path / "real")}
    with subprocess.Popen(DEMO, env=environment, stdout=PIPE, stderr=STDOUT, text=True) as demo:
        announced = demo.stdout.readline()
        demo.send_signal(signal.SIGINT)
        demo.communicate()
    assert announced.startswith("The demo is at http://127.0.0.1:")
    assert (demo.returncode, list(tmp_path.iterdir())) == (0, [])


def test_the_demo_refuses_a_folder_that_is_in_use(tmp_path):
    (tmp_path / "hub.db").touch()
    ended = subprocess.run([*DEMO, "--data", tmp_path], capture_output=True, text=True)
    assert ended.returncode
    assert "is not empty" in ended.stderr
