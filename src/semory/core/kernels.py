"""Kernels: plain Python loops that Numba compiles when they are first needed.

A kernel is serial, releases the GIL, fills its caller's arrays and returns at most a number.
It may use helpers and constants from another file if its module imports them by name.
"""

import functools
import logging
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, ClassVar, Generic, ParamSpec, TypeVar

from semory.core.kernel_cache import cache_name, is_empty, with_own_loading

P = ParamSpec("P")
R = TypeVar("R")

SMALL_JOB = 5_000
_lock = threading.RLock()


class Helper(Generic[P, R]):
    """A function that kernels call. Called from Python, it runs as Python."""

    def __init__(self, function: Callable[P, R], **options: Any) -> None:
        self.plain = function
        self._options = options
        functools.update_wrapper(self, function, updated=())

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.plain(*args, **kwargs)

    @functools.cached_property
    def compiled(self) -> Callable[P, R]:
        with _lock:
            self.plain.__qualname__ = cache_name(self.plain)
            jit = functools.partial(
                _numba().njit,
                nogil=True,
                error_model="numpy",
                no_cfunc_wrapper=True,
                **self._options,
            )
            try:
                return with_own_loading(jit(cache=True)(self.plain))  # type: ignore[no-any-return]
            except RuntimeError:  # Numba found nowhere to write its cache.
                return jit()(self.plain)  # type: ignore[no-any-return]

    @property
    def _numba_type_(self) -> Any:
        return _numba().typeof(self.compiled)


class Kernel(Helper[P, R]):
    """A function that Python calls, and that runs compiled."""

    patience: ClassVar[float] = 0.2
    """Seconds that this process may yet spend interpreting small jobs."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.compiled(*args, **kwargs)

    def awaits_caching(self) -> bool:
        """Whether this kernel has never been compiled here, and would be kept if it were."""
        return is_empty(self.compiled)

    def sized(self, size: int) -> Callable[P, R]:
        """The quickest way to run a job of about `size` steps.

        Loading Numba takes longer than interpreting a few small jobs. Use this only for kernels
        whose arithmetic is the same either way: no wrapping integers and no `fastmath`.
        """
        return self._interpret if size < SMALL_JOB and Kernel.patience > 0 else self.compiled

    def _interpret(self, *args: P.args, **kwargs: P.kwargs) -> R:
        began = time.perf_counter()
        value = self.plain(*args, **kwargs)
        Kernel.patience -= time.perf_counter() - began
        return value


class _Prefetch(Helper[[Any, Any], None]):
    @functools.cached_property
    def compiled(self) -> Any:
        from llvmlite import ir  # type: ignore[import-untyped]

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
            place = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
            given = [place, *map(ir.IntType(32), (0, 3, 1))]  # To read, into all caches, as data.
            kind = ir.FunctionType(ir.VoidType(), [each.type for each in given])
            builder.call(
                builder.module.declare_intrinsic("llvm.prefetch", [place.type], kind), given
            )

        numba = _numba()
        hint = numba.extending.intrinsic(lambda _, a, i: (numba.void(a, numba.intp), generate))
        jit = numba.njit(forceinline=True, no_cpython_wrapper=True, _nrt=False)
        return jit(lambda array, place: hint(array, place))


@_Prefetch
def prefetch(array: Any, place: Any) -> None:
    """In a kernel, start to load `array.flat[place]` into the cache. Any place is safe."""


def kernel(**options: Any) -> Callable[[Callable[P, R]], Kernel[P, R]]:
    """Mark a function as a kernel. The options go to `numba.njit`."""
    return lambda function: Kernel(function, **options)


def helper(**options: Any) -> Callable[[Callable[P, R]], Helper[P, R]]:
    """Mark a function that only kernels call. The options go to `numba.njit`."""
    options = {"forceinline": True, "no_cpython_wrapper": True, **options}
    return lambda function: Helper(function, **options)


def numba_is_loaded() -> bool:
    """Whether this process has already paid for loading Numba, which takes a third of a second."""
    return "numba" in sys.modules


@functools.cache
def _numba() -> Any:
    import numba
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, compilation: Any) -> None:
            if compilation.data["dispatcher"].py_func.__module__.startswith("semory."):
                _announce()

        def on_end(self, compilation: Any) -> None:
            """Numba requires this method; the end of a compilation needs no word."""

    event.register("numba:compile", Announcer())
    return numba


@functools.cache
def _announce() -> None:
    logging.getLogger("semory").warning("Compiling for this machine. Later runs skip this wait.")
