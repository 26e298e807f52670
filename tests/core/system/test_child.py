import asyncio
import multiprocessing
import os
import signal
import threading

import psutil
import pytest

from sightwalk.core.errors import FormatError, SightwalkError, explain
from sightwalk.core.system.child import Child, send


def count_to(last):
    for number in range(1, last + 1):
        send(number)
    return os.getpid()


def refuse():
    raise FormatError("It is damaged.")


def never_end():
    send(os.getpid())
    threading.Event().wait()


def survive_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)
    return psutil.Process().nice()


def test_messages_come_in_order_and_then_the_value():
    messages = []
    pid = asyncio.run(Child("Counting", count_to, 3).wait(messages.append))
    assert messages == [1, 2, 3]
    assert pid != os.getpid()
    assert not psutil.pid_exists(pid)


def test_it_has_a_low_priority_and_leaves_ctrl_c_to_the_parent():
    assert Child("Waiting", survive_ctrl_c).result() >= 10


def test_an_expected_failure_keeps_its_kind(tmp_path):
    with pytest.raises(FormatError, match="It is damaged"):
        Child("Reading", refuse).result()
    with pytest.raises(FileNotFoundError) as raised:
        Child("Reading", os.stat, str(tmp_path / "gone")).result()
    assert explain(raised.value) == f"{tmp_path / 'gone'} does not exist. Check the path."


def test_a_bug_is_one_line_and_its_trace_is_logged(caplog):
    with pytest.raises(SightwalkError, match=r"Dividing failed unexpectedly \(ZeroDivisionError"):
        Child("Dividing", divmod, 1, 0).result()
    assert "Traceback" in caplog.text


def test_a_killed_child_is_a_failure():
    with pytest.raises(SightwalkError, match="Training was stopped from outside"):
        Child("Training", os._exit, 9).result()


def test_cancelling_the_task_ends_the_process():
    child = Child("Waiting", never_end)

    async def cancel_once_begun():
        task = asyncio.create_task(child.wait(lambda pid: task.cancel()))
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_once_begun())
    assert not child.running
    assert "waiting" not in [process.name for process in multiprocessing.active_children()]
    with pytest.raises(SightwalkError, match="Waiting was cancelled"):
        child.result()
