import threading

from layerlab.train.device import _wait_for_turn


def test_jobs_take_turns_on_a_gpu(monkeypatch, tmp_path):
    monkeypatch.setenv("LAYERLAB_JOBS_PER_GPU", "2")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    new_job = _wait_for_turn.__wrapped__
    running = [new_job("first"), new_job("first"), new_job("second")]
    third = threading.Thread(target=new_job, args=["first"], daemon=True)
    third.start()
    third.join(0.5)
    assert third.is_alive()
    running[1].release()
    third.join()
