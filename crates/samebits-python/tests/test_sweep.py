import _thread
import threading
import time

import ml_dtypes
import numpy as np
import pytest
import samebits as sb


def test_one_wrong_result_is_found_and_drawn():
    def faulty(x):
        return np.where(x == 1.25, np.nextafter(sb.sin(x), np.float32(2)), sb.sin(x))

    seen = []
    report = sb.sweep(faulty, "sin", range=(1, 2), progress=lambda *counts: seen.append(counts))
    assert report.is_exhaustive and (report.inputs, report.correct, report.worst) == (2**23 + 1, 2**23, (1.25,))
    assert 0.5 < report.max_ulp < 1.5 and seen[-1] == (report.inputs, report.inputs)
    assert "<svg" in report._repr_html_() and "ulp" in str(report)


def test_other_types_and_two_arguments():
    assert sb.sweep(sb.arcsin, against="arcsin", dtype=np.float16).correct == 2**16
    report = sb.sweep(sb.power, against=sb.power, dtype=np.float64, samples=20_000)
    assert report.max_ulp <= 0.5 and not report.is_exhaustive
    assert sb.sweep(lambda x: x, "exp", ml_dtypes.bfloat16).wrong_specials > 0


def test_ctrl_c_and_exceptions_stop_it():
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        sb.sweep(lambda x: time.sleep(0.01) or x, "sin", progress=False)
    for error, arguments in [
        (ZeroDivisionError, (lambda x: 1 // 0, "sin")),
        (TypeError, (lambda x: x.astype(np.float64), "sin")),
        (TypeError, (np.sin, "sin", np.int32)),
        (ValueError, (lambda x: x[:1], "sin")),
        (ValueError, (np.sin, "sine")),
    ]:
        with pytest.raises(error):
            sb.sweep(*arguments)
