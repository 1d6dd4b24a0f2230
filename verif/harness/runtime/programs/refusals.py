"""Prints the driver's error code for launches, tensor maps and other calls at and beyond their limits."""
import ctypes as c
from typing import Any

import driver
from driver import cuda


def kernel(directives: str = "", body: str = "") -> c.c_void_p:
    return driver.load(f"{driver.HEADER}.visible .entry k() {directives} {{ {body} ret; }}")


def launch(name: str, function: c.c_void_p, **shape: Any) -> None:
    print(name, shape, driver.try_launch(function, [], **shape), cuda.cuCtxSynchronize())


def launches() -> None:
    plain = kernel()
    shapes: list[dict[str, Any]] = [
        {"grid": [0]}, {"grid": [1, 65536]}, {"grid": [1 << 31]}, {"block": [0]}, {"block": [1025]},
        {"block": [33, 32]}, {"block": [1, 1, 65]}, {"shared": 49152}, {"shared": 49153},
        {"grid": [8], "cluster": [8]}, {"grid": [6], "cluster": [4]}, {"grid": [9], "cluster": [9]},
        {"grid": [2], "cluster": [0]}, {"grid": [2], "cluster": [0, 0, 0]},
        {"grid": [100000], "cooperative": True}, {"grid": [4], "cluster": [2], "cooperative": True}]
    for shape in shapes:
        launch("plain", plain, **shape)
    for value in (232449, 232448, -1):
        print("dynamic shared memory", value, cuda.cuFuncSetAttribute(plain, driver.MOST_DYNAMIC_SHARED, value))
    driver.call("cuFuncSetAttribute", plain, driver.MOST_DYNAMIC_SHARED, 1000)
    driver.call("cuFuncSetAttribute", plain, driver.ALLOW_LARGE_CLUSTERS, 1)
    shapes = [{"shared": 1000}, {"shared": 1001}, {"grid": [16], "cluster": [16]}, {"grid": [17], "cluster": [17]}]
    for shape in shapes:
        launch("with attributes", plain, **shape)
    static = kernel(body=".shared .b8 s[1024]; st.volatile.shared.u8 [s], 1;")
    launch("static shared memory", static, shared=48128)
    launch("static shared memory", static, shared=48129)
    print("and dynamic", cuda.cuFuncSetAttribute(static, driver.MOST_DYNAMIC_SHARED, 231425))
    limited: dict[str, list[dict[str, Any]]] = {
        ".maxntid 64": [{"block": [64]}, {"block": [65]}],
        ".reqntid 64": [{"block": [64]}, {"block": [32]}, {"block": [128]}, {"block": [32, 2]}],
        ".explicitcluster": [{}, {"cluster": [1]}],
        ".explicitcluster .reqnctapercluster 2": [{"grid": [4]}, {"grid": [3]}, {"grid": [4], "cluster": [4]}],
        ".maxclusterrank 2": [{"grid": [4], "cluster": [2]}, {"grid": [4], "cluster": [4]}],
    }
    for directives, shapes in limited.items():
        for shape in shapes:
            launch(directives, kernel(directives), **shape)


def tensor_maps() -> None:
    address = driver.upload(bytes(4096)).value
    good: dict[str, Any] = {"element": 2, "sizes": [32, 8], "strides": [128], "box": [8, 8]}
    changes: list[dict[str, Any]] = [
        {}, {"element": 16}, {"sizes": []}, {"sizes": [32] * 6}, {"sizes": [0, 8]}, {"sizes": [1 << 32, 8]},
        {"sizes": [(1 << 32) + 1, 8]}, {"strides": [136]}, {"strides": [0]}, {"strides": [16]},
        {"strides": [1 << 40]}, {"box": [8, 0]}, {"box": [8, 256]}, {"box": [8, 257]}, {"box": [6, 8]},
        {"box": [256, 128]}, {"box": [256, 228]}, {"box": [256, 229]}, {"steps": [1, 0]}, {"steps": [1, 9]},
        {"steps": [0, 1]}, {"swizzle": 1}, {"swizzle": 1, "box": [16, 8]}, {"swizzle": 7}, {"fill": 1},
        {"fill": 1, "element": 7}, {"fill": 2, "element": 7}]
    for change in changes:
        print("tensor map", change, driver.encode_map(address, **(good | change))[0])
    print("misaligned tensor", driver.encode_map(address + 8, 2, [32], [], [8])[0])


def others() -> None:
    handle, module, address = c.c_void_p(), c.c_void_p(), driver.upload(bytes(1024))
    driver.call("cuModuleLoadData", c.byref(module), driver.HEADER.encode())
    print("no such kernel", cuda.cuModuleGetFunction(c.byref(handle), module, b"k"))
    print("no such variable", cuda.cuModuleGetGlobal_v2(c.byref(handle), None, module, b"v"))
    print("no such device", cuda.cuDeviceGet(c.byref(handle), 99))
    print("no bytes", cuda.cuMemAlloc_v2(c.byref(handle), c.c_size_t(0)))
    print("too many bytes", cuda.cuMemAlloc_v2(c.byref(handle), c.c_size_t(1 << 50)))
    print("copy past the end", cuda.cuMemcpyHtoD_v2(address, bytes(1 << 22), c.c_size_t(1 << 22)))
    managed, pinned = c.c_uint64(), c.c_uint64()
    driver.call("cuMemAllocManaged", c.byref(managed), c.c_size_t(64), 1)
    driver.call("cuMemAllocHost_v2", c.byref(pinned), c.c_size_t(64))
    starts = {"device": address.value, "managed": managed.value, "pinned": pinned.value, "host": id(0)}
    for name, start in starts.items():
        for number, base in {2: 0, 3: start, 4: start, 8: 0, 9: 0, 11: start, 12: 0}.items():
            value = c.c_uint64()
            code = cuda.cuPointerGetAttribute(c.byref(value), number, c.c_uint64(start + 8))
            print("attribute", number, "of", name, "memory", f"error {code}" if code else value.value - base)
    print("free inside", cuda.cuMemFree_v2(c.c_uint64(address.value + 256)))
    print("free twice", cuda.cuMemFree_v2(address), cuda.cuMemFree_v2(address))


if __name__ == "__main__":
    driver.start()
    launches()
    tensor_maps()
    others()
