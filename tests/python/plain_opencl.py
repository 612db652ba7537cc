"""A host program's own use of OpenCL, through ctypes. Objects have int_ptr, as PyOpenCL's do."""

import ctypes
import functools
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np

OUT_OF_ORDER = 1
_ALL_DEVICES, _DEVICE_NAME, _COPY_HOST_PTR = 0xFFFFFFFF, 0x102B, 1 << 5
_PLATFORM_NAME, _BUILD_LOG = 0x0902, 0x1183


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


def _name(kind, handle, query):
    name = ctypes.create_string_buffer(1024)
    _call(f"clGet{kind}Info", handle, query, c_size_t(len(name)), name, None)
    return name.value.decode().strip()


def _devices():
    """Each with its platform. Having no platform is an error to the loader."""
    platforms, count = (c_void_p * 16)(), c_uint32()
    _library().clGetPlatformIDs(16, platforms, byref(count))
    for platform in map(c_void_p, platforms[: count.value]):
        devices, found = (c_void_p * 16)(), c_uint32()
        _library().clGetDeviceIDs(platform, c_uint64(_ALL_DEVICES), 16, devices, byref(found))
        for device in map(c_void_p, devices[: found.value]):
            yield platform, device


def find_device(description):
    """The device that Ferrule describes so."""
    for _, device in _devices():
        if _name("Device", device, _DEVICE_NAME)[:40] in description:
            return device
    raise LookupError(description)


def find_platform_device(name):
    """The first device of the platform with this name."""
    for platform, device in _devices():
        if _name("Platform", platform, _PLATFORM_NAME) == name:
            return device
    raise LookupError(name)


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

    def _read_into(self, values, memory, offset=0):
        extent = c_size_t(offset), c_size_t(values.nbytes)
        arguments = self.handle, c_void_p(memory), 1, *extent, values.ctypes, 0, None, None
        _call("clEnqueueReadBuffer", *arguments)
        return values

    def _launch(self, source, options, arguments, grid, group=None):
        """Queues a source's only kernel. The arguments are ctypes' objects."""
        text = byref(c_char_p(source.encode()))
        program = _create("clCreateProgramWithSource", self.context.handle, 1, text, None)
        if _library().clBuildProgram(program, 0, None, options.encode(), None, None):
            log = ctypes.create_string_buffer(1 << 20)
            query = self.context.device, _BUILD_LOG, c_size_t(len(log)), log, None
            _call("clGetProgramBuildInfo", program, *query)
            raise AssertionError(log.value.decode())
        kernel = c_void_p()
        _call("clCreateKernelsInProgram", program, 1, byref(kernel), None)
        for index, value in enumerate(arguments):
            _call("clSetKernelArg", kernel, index, c_size_t(ctypes.sizeof(value)), byref(value))
        sizes = [shape and (c_size_t * len(shape))(*shape) for shape in (grid, group)]
        _call("clEnqueueNDRangeKernel", self.handle, kernel, len(grid), None, *sizes, 0, None, None)
        _call("clReleaseKernel", kernel)
        _call("clReleaseProgram", program)

    def read(self, memory, count, offset=0):
        """Float32 values, after all the work so far."""
        self.finish()
        return self._read_into(np.empty(count, np.float32), memory, offset).tolist()

    def double(self, memory, count, offset=0):
        """Queues a kernel that doubles float32 values, and does not wait."""
        source = (
            "kernel void twice(global float *x, uint first) { x[first + get_global_id(0)] *= 2; }"
        )
        self._launch(source, "", [c_void_p(memory), c_uint32(offset // 4)], (count,))

    def run(self, source, options, arguments, grid, group):
        """Runs a kernel on copies of NumPy's arrays and on its scalars, and returns the copies."""
        buffers = {i: Buffer(self.context, a) for i, a in enumerate(arguments) if a.ndim}
        values = [
            buffers[i].handle if a.ndim else np.ctypeslib.as_ctypes_type(a.dtype)(a.item())
            for i, a in enumerate(arguments)
        ]
        self._launch(source, options, values, grid, group)
        copies = [self._read_into(arguments[i].copy(), b.int_ptr) for i, b in buffers.items()]
        for buffer in buffers.values():
            buffer.release()
        return copies
