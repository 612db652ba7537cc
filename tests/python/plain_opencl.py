"""A host program's own use of OpenCL, through ctypes. Objects have int_ptr, as PyOpenCL's do."""

import ctypes
import functools
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np

OUT_OF_ORDER = 1
_ALL_DEVICES, _DEVICE_NAME, _COPY_HOST_PTR = 0xFFFFFFFF, 0x102B, 1 << 5


@functools.cache
def _library():
    return ctypes.CDLL("libOpenCL.so.1")


def _call(name, *arguments):
    code = getattr(_library(), name)(*arguments)
    assert code == 0, f"{name} gave {code}"


def _create(name, *arguments):
    function, code = getattr(_library(), name), c_int32()
    function.restype = c_void_p
    handle = function(*arguments, byref(code))
    assert code.value == 0, f"{name} gave {code.value}"
    return c_void_p(handle)


def find_device(description):
    """The device that Ferrule describes so."""
    platforms, count = (c_void_p * 16)(), c_uint32()
    _call("clGetPlatformIDs", 16, platforms, byref(count))
    for platform in map(c_void_p, platforms[: count.value]):
        devices, found = (c_void_p * 16)(), c_uint32()
        _library().clGetDeviceIDs(platform, c_uint64(_ALL_DEVICES), 16, devices, byref(found))
        for device in map(c_void_p, devices[: found.value]):
            name = ctypes.create_string_buffer(1024)
            _call("clGetDeviceInfo", device, _DEVICE_NAME, c_size_t(len(name)), name, None)
            if name.value.decode().strip()[:40] in description:
                return device
    raise LookupError(description)


class _Object:
    """It is released only when told, so that tests decide every count."""

    @property
    def int_ptr(self):
        return self.handle.value

    @property
    def reference_count(self):
        count = c_uint32()
        _call(f"clGet{self.kind}Info", self.handle, self.query, c_size_t(4), byref(count), None)
        return count.value

    def retain(self):
        _call(f"clRetain{self.kind}", self.handle)

    def release(self):
        _call(f"clRelease{self.kind}", self.handle)


class Context(_Object):
    kind, query = "Context", 0x1080

    def __init__(self, device):
        self.handle = _create("clCreateContext", None, 1, byref(device), None, None)
        self.device = device


class Buffer(_Object):
    kind, query = "MemObject", 0x1105

    def __init__(self, context, values):
        flags, size, data = c_uint64(_COPY_HOST_PTR), c_size_t(values.nbytes), values.ctypes
        self.handle = _create("clCreateBuffer", context.handle, flags, size, data)


class Queue(_Object):
    kind, query = "CommandQueue", 0x1092

    def __init__(self, context, properties=0):
        self.handle = _create(
            "clCreateCommandQueue", context.handle, context.device, c_uint64(properties)
        )
        self.context = context

    def finish(self):
        _call("clFinish", self.handle)

    def read(self, memory, count, offset=0):
        """Float32 values, after all the work so far."""
        self.finish()
        values = np.empty(count, np.float32)
        extent = c_size_t(offset), c_size_t(values.nbytes)
        arguments = self.handle, c_void_p(memory), 1, *extent, values.ctypes, 0, None, None
        _call("clEnqueueReadBuffer", *arguments)
        return values.tolist()

    def double(self, memory, count, offset=0):
        """Queues a kernel that doubles float32 values, and does not wait."""
        source = c_char_p(
            b"kernel void twice(global float *x, uint first) { x[first + get_global_id(0)] *= 2; }"
        )
        program = _create("clCreateProgramWithSource", self.context.handle, 1, byref(source), None)
        _call("clBuildProgram", program, 0, None, None, None, None)
        kernel = _create("clCreateKernel", program, b"twice")
        for index, value in enumerate([c_void_p(memory), c_uint32(offset // 4)]):
            _call("clSetKernelArg", kernel, index, c_size_t(ctypes.sizeof(value)), byref(value))
        grid = byref(c_size_t(count))
        _call("clEnqueueNDRangeKernel", self.handle, kernel, 1, None, grid, None, 0, None, None)
        _call("clReleaseKernel", kernel)
        _call("clReleaseProgram", program)
