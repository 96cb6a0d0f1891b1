"""Runs a group's calls in the order in which they were made, and asynchronous ones on a thread.

A caller that waits does the work itself if the thread has not begun it, which saves two wake-ups.
"""

import threading
from collections import deque
from collections.abc import Callable
from datetime import timedelta
from queue import SimpleQueue
from typing import Any

import torch
import torch.distributed as dist

# Its argument says whether it runs in the background.
Job = Callable[[bool], None]

_thread_state = threading.local()


class Work(dist.Work):
    def __init__(self, results: list[torch.Tensor], progress: "Progress | None" = None) -> None:
        """Without `progress`, it is complete."""
        super().__init__()
        self._results = results
        self._progress = progress
        self._error: Exception | None = None
        self._future: Any = None

    def is_completed(self) -> bool:
        return self._progress is None

    def is_success(self) -> bool:
        return self._error is None

    def exception(self) -> Exception | None:
        return self._error

    def result(self) -> list[torch.Tensor]:
        return self._results

    def wait(self, timeout: timedelta | None = None) -> bool:
        if progress := self._progress:
            progress.wait_for(self, timeout.total_seconds() if timeout else None)
        if self._error is not None:
            raise self._error
        return True

    def get_future(self) -> Any:
        future = torch.futures.Future()
        # C++ callers such as DDP see an error only if it is raised in a continuation.
        checked = future.then(lambda _: self.wait() and self._results)
        progress = self._progress
        if progress is None or not progress.notify_when_done(self, future):
            future.set_result(None)
        return checked


class Progress:
    def __init__(self) -> None:
        self._pending: deque[tuple[Work, Job]] = deque()
        self._turn = threading.Lock()
        self._state = threading.Condition(threading.Lock())
        self._futures: dict[int, list[Any]] = {}
        self._bell: SimpleQueue[bool] = SimpleQueue()
        self._thread: threading.Thread | None = None

    def run(self, job: Job, results: list[torch.Tensor], is_async: bool) -> Work:
        # A future's callback that waits for a further call would hold up the thread that runs it.
        if is_async and not getattr(_thread_state, "is_in_callback", False):
            return self._submit(job, results)
        if self._pending:
            self.drain()
        with self._turn:
            job(False)
        return Work(results)

    def drain(self) -> None:
        """Returns once the calls so far have ended."""
        for work, _ in self._pending.copy():
            self.wait_for(work, None)

    def stop(self) -> None:
        self.drain()
        self._bell.put(False)
        if self._thread is not None and self._thread is not threading.current_thread():
            self._thread.join()

    def wait_for(self, work: Work, seconds: float | None) -> None:
        while seconds is None and not work.is_completed():
            self._run_next(in_background=False, unless_done=work)
        with self._state:
            if not self._state.wait_for(work.is_completed, seconds):
                raise dist.DistBackendError(
                    f"collscope: timed out waiting {seconds:g} s for a call"
                )

    def notify_when_done(self, work: Work, future: Any) -> bool:
        """False if it is done already."""
        with self._state:
            if not work.is_completed():
                self._futures.setdefault(id(work), []).append(future)
            return not work.is_completed()

    def _submit(self, job: Job, results: list[torch.Tensor]) -> Work:
        work = Work(results, self)
        with self._state:
            self._pending.append((work, job))
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="collscope", daemon=True)
                self._thread.start()
        self._bell.put(True)
        return work

    def _serve(self) -> None:
        while self._bell.get():
            while self._pending:
                self._run_next(in_background=True)

    def _run_next(self, in_background: bool, unless_done: Work | None = None) -> None:
        with self._turn:
            if not self._pending or (unless_done is not None and unless_done.is_completed()):
                return
            work, job = self._pending[0]
            try:
                job(in_background)
            except Exception as error:
                work._error = error
            except BaseException:
                work._error = RuntimeError("collscope: the call was interrupted")
                raise
            finally:
                with self._state:
                    self._pending.popleft()
                    work._progress = None
                    futures = self._futures.pop(id(work), [])
                    self._state.notify_all()
        _complete(futures)


def _complete(futures: list[Any]) -> None:
    before = getattr(_thread_state, "is_in_callback", False)
    _thread_state.is_in_callback = True
    try:
        for future in futures:
            future.set_result(None)
    finally:
        _thread_state.is_in_callback = before
