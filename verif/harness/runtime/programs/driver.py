"""The few calls of CUDA's driver that these programs need. They run alike on a GPU and under cbar exec."""
import ctypes as c
import struct
import sys
import zlib
from collections.abc import Sequence

cuda = c.CDLL("libcuda.so.1")
HEADER = ".version 8.7\n.target sm_90a\n.address_size 64\n"
MOST_DYNAMIC_SHARED, ALLOW_LARGE_CLUSTERS = 8, 14


class LaunchConfig(c.Structure):
    _fields_ = [("dims", c.c_uint * 6), ("shared", c.c_uint), ("stream", c.c_void_p),
                ("attributes", c.c_char_p), ("count", c.c_uint)]


def call(name: str, *arguments: object) -> None:
    if code := getattr(cuda, name)(*arguments):
        sys.exit(f"{name} failed with CUDA error {code}")


def start() -> None:
    context = c.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", c.byref(context), 0)
    call("cuCtxSetCurrent", context)


def upload(data: bytes) -> c.c_uint64:
    address = c.c_uint64()
    call("cuMemAlloc_v2", c.byref(address), c.c_size_t(len(data)))
    call("cuMemcpyHtoD_v2", address, data, c.c_size_t(len(data)))
    return address


def download(address: c.c_uint64, size: int) -> bytes:
    host = c.create_string_buffer(size)
    call("cuMemcpyDtoH_v2", host, address, c.c_size_t(size))
    return host.raw


def load(ptx: str, name: str = "k") -> c.c_void_p:
    module, function = c.c_void_p(), c.c_void_p()
    call("cuModuleLoadData", c.byref(module), ptx.encode())
    call("cuModuleGetFunction", c.byref(function), module, name.encode())
    return function


def try_launch(function: c.c_void_p, arguments: Sequence[bytes], grid: Sequence[int] = (1,),
               block: Sequence[int] = (32,), cluster: Sequence[int] = (), shared: int = 0,
               cooperative: bool = False) -> int:
    def shape(sizes: Sequence[int]) -> list[int]:
        return [*sizes, 1, 1][:3]

    attributes = [struct.pack("i4x3I52x", 4, *shape(cluster))] if cluster else []
    attributes += [struct.pack("i4xi60x", 2, 1)] if cooperative else []
    config = LaunchConfig((c.c_uint * 6)(*shape(grid), *shape(block)), shared, None, b"".join(attributes),
                          len(attributes))
    return int(cuda.cuLaunchKernelEx(c.byref(config), function, (c.c_char_p * len(arguments))(*arguments), None))


def launch(function: c.c_void_p, arguments: Sequence[bytes], grid: Sequence[int] = (1,), block: Sequence[int] = (32,),
           cluster: Sequence[int] = (), shared: int = 0) -> None:
    call("cuFuncSetAttribute", function, MOST_DYNAMIC_SHARED, shared)
    if code := try_launch(function, arguments, grid, block, cluster, shared):
        sys.exit(f"a launch failed with CUDA error {code}")


def encode_map(address: int, element: int, sizes: Sequence[int], strides: Sequence[int], box: Sequence[int],
               steps: Sequence[int] = (1,) * 5, swizzle: int = 0, fill: int = 0) -> tuple[int, bytes]:
    """The driver's error code, and the tensor map."""
    room = c.create_string_buffer(256)
    aligned = -c.addressof(room) % 128
    code = cuda.cuTensorMapEncodeTiled(
        c.byref(room, aligned), element, len(sizes), c.c_uint64(address), (c.c_uint64 * 6)(*sizes),
        (c.c_uint64 * 6)(*strides), (c.c_uint32 * 6)(*box), (c.c_uint32 * 6)(*steps), 0, swizzle, 0, fill)
    return code, room.raw[aligned:aligned + 128]


def report(name: str, *results: bytes) -> None:
    print(name, *(f"{zlib.crc32(result):08x}" for result in results), flush=True)
